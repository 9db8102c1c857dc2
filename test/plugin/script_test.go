package plugin_test

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

// TestScripts gives each folder of testdata one sandbox, in which its scripts run in turn.
//
// In a script, `kubectl ballast` runs as a user who has only the rights that docs/plugin.md lists
// for that command, unless --as names another. $UUID1 and $NODE1 are the UUID and the resource of
// the storage node on worker-1, and so on.
func TestScripts(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{"look", "act"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			env := harness.Start(t, harness.Options{Example: true, Volumes: 4, Sandbox: sandbox.Options{OperatorArgs: []string{"--review-lifetime=20s"}}})
			env.WaitIdle()
			runScripts(t, env, folder)
		})
	}
}

func runScripts(t *testing.T, env *harness.Env, folder string) {
	s := script{env: env, users: grantDocumentedRights(t, env)}
	variables := environment(t, env)
	for i, node := range env.StorageNodes() {
		variables = append(variables, fmt.Sprintf("UUID%d=%s", i+1, node.Status.UUID), fmt.Sprintf("NODE%d=%s", i+1, node.Name),
			fmt.Sprintf("SHORT%d=%.8s", i+1, node.Status.UUID))
	}
	testscript.RunT(inTurn{t}, testscript.Params{
		Dir: filepath.Join("testdata", folder),
		Setup: func(e *testscript.Env) error {
			e.Vars = append(e.Vars, variables...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"kubectl": s.kubectl, "exits": s.exits, "until": s.until, "sandbox": s.sandbox, "unpack": unpack, "lacks": lacks,
		},
	})
}

// environment lets kubectl find the sandbox and the plugin.
func environment(t testing.TB, env *harness.Env) []string {
	plugins := filepath.Dir(harness.Program(t, "kubectl-ballast"))
	return []string{
		"PATH=" + env.Sandbox.KubeBin + string(os.PathListSeparator) + plugins,
		"KUBECONFIG=" + env.Sandbox.Kubeconfig, "KUBECACHEDIR=" + env.Sandbox.KubectlCache(), "GORACE=atexit_sleep_ms=0",
	}
}

// inTurn keeps testscript from running scripts side by side.
type inTurn struct{ *testing.T }

func (inTurn) Parallel()     {}
func (inTurn) Verbose() bool { return testing.Verbose() }
func (t inTurn) Run(name string, run func(testscript.T)) {
	// Each script relies on the state that the one before has left.
	if !t.Failed() {
		t.T.Run(name, func(t *testing.T) { run(inTurn{t}) })
	}
}

type script struct {
	env *harness.Env
	// users are named after their commands.
	users []string
}

func (s script) run(ts *testscript.TestScript, args []string) (exitCode int) {
	if args[0] == "ballast" && !slices.Contains(args, "--as") {
		for _, user := range s.users {
			if strings.HasPrefix(strings.Join(args[1:], "-")+"-", user+"-") {
				args = append(slices.Clone(args), "--as", user)
				break
			}
		}
	}
	err := ts.Exec("kubectl", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	ts.Check(err)
	return 0
}

// kubectl ARGS... must exit 0.
func (s script) kubectl(ts *testscript.TestScript, _ bool, args []string) {
	s.exits(ts, false, append([]string{"0", "kubectl"}, args...))
}

// exits CODE kubectl ARGS...
func (s script) exits(ts *testscript.TestScript, _ bool, args []string) {
	if code := s.run(ts, args[2:]); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// until PATTERN kubectl ARGS... runs the command until its output matches.
func (s script) until(ts *testscript.TestScript, _ bool, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	ts.Check(within(func() error {
		if s.run(ts, args[2:]); !pattern.MatchString(ts.ReadFile("stdout")) {
			return fmt.Errorf("no match for %s", pattern)
		}
		return nil
	}))
}

// sandbox VERB [ARGUMENT] breaks or mends something, or waits until the cluster is idle.
func (s script) sandbox(ts *testscript.TestScript, _ bool, args []string) {
	box, ctx := s.env.Sandbox, context.Background()
	switch args[0] {
	case "idle":
		ts.Check(within(func() error { return idle(ctx, s.env) }))
	case "kill-worker":
		ts.Check(box.Workers.Kill(ctx, args[1]))
	case "revive-worker":
		ts.Check(box.Workers.Revive(ctx, args[1]))
	case "stop-operator":
		ts.Check(box.StopOperator())
	case "start-operator":
		ts.Check(errors.Join(box.StartOperator(), box.WaitForOperator(ctx)))
	case "unreachable":
		box.Backend.SetUnreachable(true)
	case "slow":
		box.Backend.SetSlow(700 * time.Millisecond)
	case "hold-migrations":
		box.Backend.HoldMigrations(true)
	case "fail-migration":
		box.Backend.FailMigrations(1)
	case "fill":
		ts.Check(box.Backend.SetNodeCapacity(args[1], 1<<40, 1<<38))
	case "clear":
		box.Backend.ClearFaults()
	case "effects":
		fmt.Fprintln(ts.Stdout(), box.Backend.Stats().Effects)
	default:
		ts.Fatalf("unknown verb %s", args[0])
	}
}

func within(check func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Timeout)
	defer cancel()
	return sandbox.Until(ctx, func(context.Context) error { return check() })
}

// idle also waits for the paths that a restart has broken to be connected again.
func idle(ctx context.Context, env *harness.Env) error {
	cluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(sandbox.ExampleCluster)}
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil {
		return err
	}
	budget := cluster.Status.Budget
	if len(cluster.Status.Drains)+len(budget.Claims)+len(budget.Charges)+len(budget.Migrations) > 0 || ptr.Deref(cluster.Status.Rebalancing, false) ||
		slices.ContainsFunc(budget.Routes, func(route v1alpha1.Route) bool { return len(route.Hosts) < 2 }) {
		return fmt.Errorf("the cluster is busy: %+v", cluster.Status)
	}
	return nil
}

// unpack FILE prints each file of a bundle, below its name.
func unpack(ts *testscript.TestScript, _ bool, args []string) {
	unzipped, err := gzip.NewReader(strings.NewReader(ts.ReadFile(args[0])))
	ts.Check(err)
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
		fmt.Fprintln(ts.Stdout(), "==>", header.Name)
		_, err = io.Copy(ts.Stdout(), archive)
		ts.Check(err)
	}
}

// lacks FILE requires that the last output does not hold the file's content.
func lacks(ts *testscript.TestScript, _ bool, args []string) {
	if content := ts.ReadFile(args[0]); content == "" || strings.Contains(ts.ReadFile("stdout"), content) {
		ts.Fatalf("%s is empty, or in the output", args[0])
	}
}
