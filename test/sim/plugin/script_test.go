package plugin_test

import (
	"context"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/test/pluginscript"
	"github.com/ballast-storage/ballast/test/sim"
)

// TestScripts gives each script a cluster of its own, with four volumes. There is no real kubectl, so
// get, apply, patch and delete stand in for it.
func TestScripts(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			sim.Run(t, sim.WithVolumes(4), func(t *testing.T, env *sim.Env) {
				s := &shell{t: t, env: env, scripts: pluginscript.New(t, env.Env)}
				s.scripts.Programs = map[string]pluginscript.Program{
					"kubectl": s.kubectl, "answer": s.answer, "start": s.start, "interrupt": s.interrupt, "pass": s.pass,
					"get": s.get, "apply": s.apply, "patch": s.patch, "delete": s.delete,
				}
				s.scripts.Run(t, file)
			})
		})
	}
}

func TestTheManualListsThePermissionsOfEveryCommand(t *testing.T) {
	var commands []string
	for _, command := range cli.Command().Commands() {
		for _, inner := range command.Commands() {
			commands = append(commands, command.Name()+" "+inner.Name())
		}
		if !command.HasSubCommands() && command.GroupID != "" {
			commands = append(commands, command.Name())
		}
	}
	assert.ElementsMatch(t, commands, slices.Collect(maps.Keys(pluginscript.DocumentedPermissions(t))))
}

// shell has the programs that scripts run.
type shell struct {
	t       *testing.T
	env     *sim.Env
	scripts *pluginscript.Scripts
	// stdin is for the next command.
	stdin string
	// stop interrupts the command in the background, and waits for its end.
	stop func() pluginscript.Result
}

// kubectl ballast ARGS...
func (s *shell) kubectl(ts *testscript.TestScript, args []string) pluginscript.Result {
	if args[0] != "ballast" {
		ts.Fatalf("the simulation has no kubectl %s", args[0])
	}
	defer func() { s.stdin = "" }()
	return s.env.RunPlugin(s.t.Context(), s.stdin, args[1:]...)
}

// answer WORD types a line for the next command.
func (s *shell) answer(_ *testscript.TestScript, args []string) pluginscript.Result {
	s.stdin = args[0] + "\n"
	return pluginscript.Result{}
}

// start kubectl ballast ARGS... runs the plugin in the background.
func (s *shell) start(_ *testscript.TestScript, args []string) pluginscript.Result {
	ctx, cancel := context.WithCancel(s.t.Context())
	ended := make(chan pluginscript.Result, 1)
	s.env.Go(func() { ended <- s.env.RunPlugin(ctx, "", s.scripts.AsDocumentedUser(args[1:])[1:]...) })
	s.stop = func() pluginscript.Result {
		cancel()
		return <-ended
	}
	return pluginscript.Result{}
}

// interrupt is Ctrl-C for the command that start has started, and ends as that does.
func (s *shell) interrupt(*testscript.TestScript, []string) pluginscript.Result { return s.stop() }

// pass DURATION lets time pass.
func (s *shell) pass(ts *testscript.TestScript, args []string) pluginscript.Result {
	duration, err := time.ParseDuration(args[0])
	ts.Check(err)
	s.env.Pass(duration)
	return pluginscript.Result{}
}

// get KIND [NAME] prints objects of all namespaces as YAML.
func (s *shell) get(ts *testscript.TestScript, args []string) (result pluginscript.Result) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(s.kind(ts, args[0]))
	ts.Check(s.env.Client.List(s.t.Context(), &list))
	for _, item := range list.Items {
		if len(args) == 1 || item.GetName() == args[1] {
			item.SetManagedFields(nil)
			document, err := yaml.Marshal(item.Object)
			ts.Check(err)
			result.Stdout += "---\n" + string(document)
		}
	}
	return result
}

// apply FILE
func (s *shell) apply(ts *testscript.TestScript, args []string) pluginscript.Result {
	ts.Check(s.env.Testbed.Apply(s.t.Context(), []byte(ts.ReadFile(args[0]))))
	return pluginscript.Result{}
}

// patch KIND [NAMESPACE/]NAME JSON
func (s *shell) patch(ts *testscript.TestScript, args []string) pluginscript.Result {
	ts.Check(s.env.Client.Patch(s.t.Context(), s.object(ts, args), client.RawPatch(types.MergePatchType, []byte(args[2]))))
	return pluginscript.Result{}
}

// delete KIND [NAMESPACE/]NAME waits until the object is gone.
func (s *shell) delete(ts *testscript.TestScript, args []string) pluginscript.Result {
	object := s.object(ts, args)
	s.env.Delete(object)
	s.env.WaitGone(object)
	return pluginscript.Result{}
}

func (s *shell) kind(ts *testscript.TestScript, resource string) schema.GroupVersionKind {
	kind, err := s.env.Client.RESTMapper().KindFor(schema.GroupVersionResource{Resource: resource})
	ts.Check(err)
	return kind
}

func (s *shell) object(ts *testscript.TestScript, args []string) client.Object {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(s.kind(ts, args[0]))
	namespace, name := path.Split(args[1])
	object.SetNamespace(strings.TrimSuffix(namespace, "/"))
	object.SetName(name)
	return object
}
