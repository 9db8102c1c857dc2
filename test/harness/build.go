package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/kubebin"
	"github.com/ballast-storage/ballast/test/prereq"
)

// builds maps a program's name to its func() error.
var builds sync.Map

// Main runs a package's tests once the Kubernetes programs are there. Call it from TestMain.
func Main(m *testing.M) {
	if _, err := kubebin.Find(context.Background(), os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

// Program builds cmd/<name>, with the race detector if the tests have it, and returns its path. All programs
// share a folder below bin/. It outlives the tests, so that Go links a program again only after a change.
func Program(t testing.TB, name string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(name) }))
	require.NoError(t, once.(func() error)())
	return filepath.Join(binDir(), name)
}

func binDir() string {
	if hasRaceDetector() {
		return filepath.Join(prereq.Root(), "bin", "test-race")
	}
	return filepath.Join(prereq.Root(), "bin", "test")
}

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func build(name string) error {
	if err := errors.Join(touchSources(), os.MkdirAll(binDir(), 0o750)); err != nil {
		return err
	}
	// Another package's tests may be building the same program.
	target := filepath.Join(binDir(), name)
	lock, err := os.Create(target + ".lock")
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Name(), err)
	}
	cmd := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s -w",
		"-race="+strconv.FormatBool(hasRaceDetector()), "-o", target, "./cmd/"+name)
	cmd.Dir = prereq.Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", name, err, output)
	}
	return nil
}

// touchSources lists the programs' folders. The cache of `go test` sees only the files that the test
// process looks at, and would otherwise replay a pass after the operator has changed.
func touchSources() error {
	var err error
	for _, folder := range []string{"cmd", "internal"} {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(prereq.Root(), folder), func(_ string, _ fs.DirEntry, err error) error {
			return err
		}))
	}
	return err
}
