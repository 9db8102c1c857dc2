// Package prereq finds what a test needs beyond Go and make.
package prereq

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// strictEnv turns a missing prerequisite from a skip into a failure. CI sets it.
const strictEnv = "BALLAST_TEST_NO_SKIP"

// Root returns the top folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file of simplyblock's reference material. That material is not
// Ballast's to publish, so it lies beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		missing(t, "the reference file "+path)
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

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(strictEnv) != "" {
		t.Fatalf("this test needs %s, and %s forbids skipping it", what, strictEnv)
	}
	t.Skipf("this test needs %s", what)
}
