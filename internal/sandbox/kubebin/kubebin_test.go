package kubebin

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func countingSource(name string, fetches *atomic.Int32, failure error) source {
	return source{name: name, version: "1", needs: os.Args[0], fetch: func(_ context.Context, _, bin string) error {
		fetches.Add(1)
		err := failure
		for _, program := range programs {
			err = errors.Join(err, os.WriteFile(filepath.Join(bin, program), nil, 0o600))
		}
		return err
	}}
}

func TestConcurrentCallersFetchOnce(t *testing.T) {
	var fetches atomic.Int32
	cache, sources := t.TempDir(), []source{countingSource("good", &fetches, nil)}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			dir, err := findOrFetch(t.Context(), cache, sources, io.Discard)
			assert.NoError(t, err)
			assert.NoError(t, checkComplete(dir))
		})
	}
	callers.Wait()
	assert.EqualValues(t, 1, fetches.Load())
}

func TestFailedSourceLeavesNothingAndTheNextIsTried(t *testing.T) {
	var fetches atomic.Int32
	cache := t.TempDir()
	bad, good := countingSource("bad", &fetches, errors.New("offline")), countingSource("good", &fetches, nil)
	dir, err := findOrFetch(t.Context(), cache, []source{bad, good}, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, good.dir(cache), dir)
	assert.NoDirExists(t, bad.dir(cache))
}

func TestBadSettingsNameTheVariable(t *testing.T) {
	t.Setenv(DirEnv, t.TempDir())
	_, err := Find(t.Context(), io.Discard)
	require.ErrorContains(t, err, DirEnv+": kube-apiserver is missing")

	t.Setenv(DirEnv, "")
	t.Setenv(SourceEnv, "apt")
	_, err = Find(t.Context(), io.Discard)
	require.ErrorContains(t, err, SourceEnv+` is "apt"`)
}
