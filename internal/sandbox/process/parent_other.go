//go:build !linux

package process

import "syscall"

// Only Linux can end a child with its parent. Elsewhere the sandbox refuses to start.
func tiedToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
