// Package prereq finds what a test needs beyond Go and make.
package prereq

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// strictEnv turns a missing program from a skip into a failure. CI sets it.
const strictEnv = "BALLAST_TEST_NO_SKIP"

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file of simplyblock's reference material. That material is not
// Ballast's to publish, so it lies beside the checkout. Without that folder, as on a bare clone, the
// test is skipped, in CI too. A folder that lacks the file fails the test.
func Shared(t testing.TB, name string) string {
	t.Helper()
	return sharedIn(t, filepath.Join(Root(), "..", "shared"), name)
}

func sharedIn(t testing.TB, dir, name string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("this test needs simplyblock's reference material, which is not public, and there is no folder %s", dir)
	} else if _, err := os.Stat(path); err != nil {
		t.Fatalf("simplyblock's reference material is incomplete: %v", err)
	}
	return path
}

// Program returns the path of an installed program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, name+" on PATH")
	}
	return path
}

// Long skips a test under -short, which make test passes to stay within five minutes. It is for slow tests
// whose safety rules quicker ones also cover.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		missing(t, "more time than -short allows (use make test LONG=1)")
	}
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(strictEnv) != "" {
		t.Fatalf("this test needs %s, and %s forbids skipping it", what, strictEnv)
	} else {
		t.Skipf("this test needs %s", what)
	}
}
