package worker

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed fio.sh
var fio []byte

// programs is the folder on a container's PATH.
func (w *worker) programs() string { return filepath.Join(w.root, "bin") }

func (w *worker) installPrograms() error {
	err := os.MkdirAll(w.programs(), 0o700)
	if err == nil {
		err = os.WriteFile(filepath.Join(w.programs(), "fio"), fio, 0o700)
	}
	if err != nil {
		return fmt.Errorf("install the stand-in for fio: %w", err)
	}
	return nil
}
