package monitoring_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/deploy"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestArgoHealth(t *testing.T) {
	t.Parallel()
	var patch struct{ Data map[string]string }
	require.NoError(t, yaml.UnmarshalStrict(harness.ReadFile(t, "deploy/monitoring/argocd.yaml"), &patch))
	files, err := fs.Glob(deploy.FS, "crd/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))

	const unseen = "Ballast has not seen this version yet"
	cases := map[string]struct {
		mark            func(status.Object)
		health, message string
	}{
		"new":     {func(status.Object) {}, "Progressing", unseen},
		"ready":   {func(o status.Object) { status.MarkReady(o, "R", "done") }, "Healthy", "done"},
		"waiting": {func(o status.Object) { status.MarkWaiting(o, "R", "queued") }, "Progressing", "queued"},
		"unreadable": {
			func(o status.Object) { status.Mark(o, status.BackendError("reading", errors.New("silence"))) }, "Progressing", "reading: silence",
		},
		"stalled": {func(o status.Object) { status.MarkStalled(o, "R", "refused") }, "Degraded", "refused"},
		"edited since it was ready": {func(o status.Object) {
			status.MarkReady(o, "R", "done")
			o.SetGeneration(2)
		}, "Progressing", unseen},
	}
	for _, file := range files {
		content, err := deploy.FS.ReadFile(file)
		require.NoError(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(content, &crd))
		kind := crd.Spec.Names.Kind
		script := patch.Data["resource.customizations.health."+crd.Spec.Group+"_"+kind]
		require.NotEmpty(t, script, "%s has no health check", kind)
		for name, tc := range cases {
			blank, err := scheme.New(v1alpha1.GroupVersion.WithKind(kind))
			require.NoError(t, err)
			obj, ok := blank.(status.Object)
			require.True(t, ok, "%s has no standard status", kind)
			obj.SetGeneration(1)
			tc.mark(obj)
			assert.Equal(t, []string{tc.health, tc.message}, assess(t, script, obj), "%s, %s", kind, name)
		}
	}
}

// assess runs a check as Argo CD does by default: without Lua's string library.
func assess(t *testing.T, script string, obj status.Object) []string {
	t.Helper()
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	require.NoError(t, err)
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	state.SetGlobal("obj", toLua(state, content))
	require.NoError(t, state.DoString(script))
	result := state.Get(-1)
	return []string{state.GetField(result, "status").String(), state.GetField(result, "message").String()}
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case int64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}
