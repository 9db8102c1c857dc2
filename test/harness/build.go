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
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/kubebin"
	"github.com/ballast-storage/ballast/test/prereq"
)

var (
	binDir string
	builds sync.Map // from a program's name to its func() error
)

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	_, err := kubebin.Find(context.Background(), os.Stderr)
	if err == nil {
		binDir, err = os.MkdirTemp("", "ballast-bin-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	m.Run()
}

// Program builds cmd/<name> once, with the race detector if the tests have it, and returns its
// path. All programs share a folder.
func Program(t testing.TB, name string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(name, sync.OnceValue(func() error { return build(name) }))
	require.NoError(t, once.(func() error)())
	return filepath.Join(binDir, name)
}

func build(name string) error {
	if binDir == "" {
		return errors.New("call harness.Main from TestMain")
	}
	if err := touchSources(); err != nil {
		return err
	}
	args := []string{"build", "-buildvcs=false", "-ldflags=-s -w", "-o", filepath.Join(binDir, name)}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	cmd := exec.CommandContext(context.Background(), "go", append(args, "./cmd/"+name)...)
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
		err = errors.Join(err, filepath.WalkDir(filepath.Join(prereq.Root(), folder), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	return err
}
