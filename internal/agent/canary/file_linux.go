package canary

import (
	"os"
	"syscall"
)

// Open opens a file past the page cache, which would otherwise answer in the volume's place.
func Open(path string) (File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_DIRECT|syscall.O_DSYNC, 0o660)
}
