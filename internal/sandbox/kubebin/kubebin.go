// Package kubebin finds the Kubernetes programs that the sandbox runs, and fetches them once per user.
package kubebin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	// DirEnv names a folder that already holds the programs.
	DirEnv = "BALLAST_KUBE_BIN"
	// SourceEnv limits fetching, and the cache, to one source: "conda" or "go".
	SourceEnv = "BALLAST_KUBE_SOURCE"
)

var programs = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl"}

// source is one way to get the programs.
type source struct {
	name    string
	version string
	// needs is the program that fetch runs.
	needs  string
	notice string
	// fetch puts the programs into bin, and may use the folder scratch.
	fetch func(ctx context.Context, scratch, bin string) error
}

func (s source) dir(cache string) string { return filepath.Join(cache, s.name+"-"+s.version) }

// Find returns a folder that holds kube-apiserver, kube-controller-manager, kube-scheduler and
// kubectl. If it has to fetch them, it says so on progress.
func Find(ctx context.Context, progress io.Writer) (string, error) {
	if dir := os.Getenv(DirEnv); dir != "" {
		if err := checkComplete(dir); err != nil {
			return "", fmt.Errorf("%s: %w; add it, or unset the variable to have Kubernetes fetched", DirEnv, err)
		}
		return filepath.Abs(dir)
	}
	sources, err := chooseSources(os.Getenv(SourceEnv))
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a cache folder for Kubernetes (or set %s): %w", DirEnv, err)
	}
	return findOrFetch(ctx, filepath.Join(cache, "ballast", "kubernetes"), sources, progress)
}

func chooseSources(name string) ([]source, error) {
	switch name {
	case "":
		return []source{condaForge, goModules}, nil
	case condaForge.name:
		return []source{condaForge}, nil
	case goModules.name:
		return []source{goModules}, nil
	}
	return nil, fmt.Errorf("%s is %q: give %s or %s", SourceEnv, name, condaForge.name, goModules.name)
}

func findOrFetch(ctx context.Context, cache string, sources []source, progress io.Writer) (string, error) {
	if dir, ok := cached(cache, sources); ok {
		return dir, nil
	}
	lock, err := lockCache(ctx, cache, progress)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if dir, ok := cached(cache, sources); ok {
		return dir, nil
	}
	var failures error
	for _, s := range sources {
		err := install(ctx, cache, s, progress)
		if err == nil {
			return s.dir(cache), nil
		}
		failures = errors.Join(failures, fmt.Errorf("from %s: %w", s.name, err))
		if ctx.Err() != nil {
			break
		}
	}
	return "", fmt.Errorf("fetch Kubernetes (or point %s at a folder with %v): %w", DirEnv, programs, failures)
}

func cached(cache string, sources []source) (string, bool) {
	for _, s := range sources {
		if checkComplete(s.dir(cache)) == nil {
			return s.dir(cache), true
		}
	}
	return "", false
}

func checkComplete(dir string) error {
	for _, program := range programs {
		if _, err := os.Stat(filepath.Join(dir, program)); err != nil {
			return fmt.Errorf("%s is missing: %w", program, err)
		}
	}
	return nil
}

// install fetches into a scratch folder and renames the result, so the cache never holds a part.
func install(ctx context.Context, cache string, s source, progress io.Writer) error {
	if _, err := exec.LookPath(s.needs); err != nil {
		return err
	}
	_, _ = fmt.Fprintln(progress, s.notice)
	scratch := filepath.Join(cache, "scratch")
	bin := filepath.Join(scratch, "bin")
	if err := errors.Join(os.RemoveAll(scratch), os.RemoveAll(s.dir(cache)), os.MkdirAll(bin, 0o750)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := s.fetch(ctx, scratch, bin); err != nil {
		return err
	}
	if err := checkComplete(bin); err != nil {
		return err
	}
	return os.Rename(bin, s.dir(cache))
}

func lockCache(ctx context.Context, cache string, progress io.Writer) (*os.File, error) {
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return nil, fmt.Errorf("create the cache folder: %w", err)
	}
	lock, err := os.OpenFile(filepath.Join(cache, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the cache's lock: %w", err)
	}
	for first := true; ; first = false {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errors.Join(fmt.Errorf("lock the cache: %w", err), lock.Close())
		}
		if first {
			_, _ = fmt.Fprintln(progress, "Waiting for another process that is fetching Kubernetes.")
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(ctx.Err(), lock.Close())
		case <-time.After(100 * time.Millisecond):
		}
	}
}
