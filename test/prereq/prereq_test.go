package prereq

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// verdict records how a test would have ended.
type verdict struct {
	testing.TB
	ends []string
}

func (v *verdict) Skipf(string, ...any)  { v.ends = append(v.ends, "skip") }
func (v *verdict) Fatalf(string, ...any) { v.ends = append(v.ends, "fail") }

func TestOnlyAnAbsentSharedFolderMaySkipInCI(t *testing.T) {
	t.Setenv(strictEnv, "1")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "present"), nil, 0o600))
	for name, tc := range map[string]struct {
		need func(testing.TB)
		want []string
	}{
		"the file is there":     {func(v testing.TB) { sharedIn(v, dir, "present") }, nil},
		"the folder lacks it":   {func(v testing.TB) { sharedIn(v, dir, "absent") }, []string{"fail"}},
		"there is no folder":    {func(v testing.TB) { sharedIn(v, filepath.Join(dir, "none"), "present") }, []string{"skip"}},
		"a program is not here": {func(v testing.TB) { Program(v, filepath.Join(dir, "none")) }, []string{"fail"}},
	} {
		v := &verdict{TB: t}
		tc.need(v)
		assert.Equal(t, tc.want, v.ends, name)
	}
}
