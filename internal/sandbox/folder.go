package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The entries of a sandbox's folder. Nothing else in it is ever removed.
const (
	// ControlSocket is where the background process of `up` listens.
	ControlSocket = "control.sock"
	// Log is the sandbox's own log.
	Log = "sandbox.log"
	// OperatorLog is the output of every run of the operator.
	OperatorLog = "operator.log"

	kubeconfigFile = "kubeconfig"
	stateDir       = "state"
	// lockFile also marks the folder as a sandbox's.
	lockFile = "ballast-sandbox.lock"
)

var (
	// ErrRunning says that a sandbox is using the folder.
	ErrRunning = errors.New("a sandbox is already up")
	// ErrNoSandbox says that the folder is missing or empty.
	ErrNoSandbox = errors.New("no sandbox is up")
)

// claimFolder creates and locks dir, and clears away what an earlier sandbox left in it.
func claimFolder(dir string) (*os.File, error) {
	if strings.Contains(dir, ":") {
		return nil, fmt.Errorf("the folder %s has a colon in its path, which KUBECONFIG cannot carry: choose another", dir)
	}
	if err := checkFolder(dir); err != nil && !errors.Is(err, ErrNoSandbox) {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the sandbox's folder: %w", err)
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	//nolint:gosec // A folder needs its x bit.
	err = errors.Join(os.Chmod(dir, 0o700), clearFolder(dir), os.Mkdir(filepath.Join(dir, stateDir), 0o700))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("prepare the sandbox's folder: %w", err), lock.Close())
	}
	return lock, nil
}

// checkFolder passes only a folder that a sandbox has marked.
func checkFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("read the sandbox's folder: %w", err)
	case len(entries) == 0:
		return fmt.Errorf("%w in %s", ErrNoSandbox, dir)
	case !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == lockFile }):
		return fmt.Errorf("%s holds files that are not a sandbox's, such as %s: choose an empty or new folder", dir, entries[0].Name())
	}
	return nil
}

// lockFolder takes two locks: flock also excludes this process, and fcntl tells others who holds it.
func lockFolder(dir string) (*os.File, error) {
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the sandbox's lock: %w", err)
	}
	err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		err = syscall.FcntlFlock(lock.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK})
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%w in %s", ErrRunning, dir)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func clearFolder(dir string) error {
	var err error
	for _, name := range []string{ControlSocket, Log, OperatorLog, kubeconfigFile, stateDir} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

// Owner returns the id of the other process that runs the sandbox in dir, or 0 if it has ended.
func Owner(dir string) (int, error) {
	if err := checkFolder(dir); err != nil {
		return 0, err
	}
	lock, err := os.Open(filepath.Join(dir, lockFile))
	if err != nil {
		return 0, fmt.Errorf("open the sandbox's lock: %w", err)
	}
	defer func() { _ = lock.Close() }()
	holder := syscall.Flock_t{Type: syscall.F_WRLCK}
	if err := syscall.FcntlFlock(lock.Fd(), syscall.F_GETLK, &holder); err != nil {
		return 0, fmt.Errorf("ask who holds the sandbox's lock: %w", err)
	}
	return int(holder.Pid), nil
}

// Remove deletes the state of a sandbox that has ended, and its folder unless that holds other files.
func Remove(dir string) error {
	if err := checkFolder(dir); err != nil {
		return err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := clearFolder(dir); err != nil {
		return fmt.Errorf("remove the sandbox's state: %w", err)
	}
	if err := os.Remove(lock.Name()); err != nil {
		return fmt.Errorf("remove the sandbox's lock: %w", err)
	}
	_ = syscall.Rmdir(dir) // It refuses a folder that is not empty, which then stays.
	return nil
}
