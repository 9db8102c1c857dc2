//go:build nightly

// Package nightly_test holds the checks that are too slow for `make test`, most of them because they build
// an edited copy of the operator. `make soak` runs them.
package nightly_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

// edit replaces one piece of text in one file of the checkout.
type edit struct{ file, old, new string }

// testWith runs go test on the code as it would be after the edits. The checkout stays as it is.
func testWith(t *testing.T, edits []edit, args ...string) (string, error) {
	t.Helper()
	var overlay struct{ Replace map[string]string }
	overlay.Replace = map[string]string{}
	for _, e := range edits {
		path := filepath.Join(prereq.Root(), e.file)
		source := path
		if earlier, edited := overlay.Replace[path]; edited {
			source = earlier
		}
		text := read(t, source)
		require.Equal(t, 1, strings.Count(text, e.old), "%q in %s", e.old, e.file)
		overlay.Replace[path] = write(t, strings.Replace(text, e.old, e.new, 1))
	}
	encoded, err := json.Marshal(overlay)
	require.NoError(t, err)
	flags := []string{"test", "-vet=off", "-failfast", "-count=1", "-cpu=1", "-overlay", write(t, string(encoded))}
	tests := exec.CommandContext(t.Context(), "go", append(flags, args...)...)
	tests.Dir = prereq.Root()
	output, err := tests.CombinedOutput()
	return string(output), err
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, content string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "edited")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
