// Package pluginscript runs testscript files that drive `kubectl ballast`, in the simulation or in a sandbox.
//
// In a script, `kubectl ballast` runs as a user who has only the permissions that docs/plugin.md lists for
// that command, unless --as names another. $UUID1, $SHORT1 and $NODE1 are the UUID, its first eight
// characters and the resource of the storage node on worker-1, and so on.
package pluginscript

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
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

// Result is how a command has ended.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Show makes it the script's last output.
func (r Result) Show(ts *testscript.TestScript) {
	fmt.Fprint(ts.Stdout(), r.Stdout)
	fmt.Fprint(ts.Stderr(), r.Stderr)
}

// Program runs with the arguments that follow its name in a script.
type Program func(ts *testscript.TestScript, args []string) Result

// Scripts runs scripts against one cluster.
type Scripts struct {
	// Programs must have kubectl. In a script, each must exit 0 unless `exits` or `until` runs it.
	Programs map[string]Program
	// Variables are added to each script's environment, as NAME=value.
	Variables []string

	env *harness.Env
	// users are named after their commands.
	users []string
}

// New grants each command's user its permissions.
func New(t testing.TB, env *harness.Env) *Scripts {
	t.Helper()
	s := &Scripts{env: env, users: grantDocumentedPermissions(t, env)}
	for i, node := range env.StorageNodes() {
		s.Variables = append(s.Variables, fmt.Sprintf("UUID%d=%s", i+1, node.Status.UUID), fmt.Sprintf("NODE%d=%s", i+1, node.Name),
			fmt.Sprintf("SHORT%d=%.8s", i+1, node.Status.UUID))
	}
	return s
}

// Run runs one script as part of t.
func (s *Scripts) Run(t *testing.T, file string) {
	t.Helper()
	commands := map[string]func(*testscript.TestScript, bool, []string){
		"exits": s.exits, "until": s.until, "sandbox": s.sandbox, "unpack": unpack, "lacks": lacks,
	}
	for name := range s.Programs {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			s.exits(ts, negated, append([]string{"0", name}, args...))
		}
	}
	testscript.RunT(inline{t}, testscript.Params{Files: []string{file}, Cmds: commands, Setup: func(e *testscript.Env) error {
		e.Vars = append(e.Vars, s.Variables...)
		return nil
	}})
}

// inline keeps testscript from starting a subtest, which virtual time does not allow.
type inline struct{ *testing.T }

func (inline) Parallel()                              {}
func (inline) Verbose() bool                          { return testing.Verbose() }
func (t inline) Run(_ string, run func(testscript.T)) { run(t) }

// AsDocumentedUser adds --as to kubectl's arguments if they call the plugin, and name no user yet.
func (s *Scripts) AsDocumentedUser(args []string) []string {
	if args[0] != "ballast" || slices.Contains(args, "--as") {
		return args
	}
	for _, user := range s.users {
		if strings.HasPrefix(strings.Join(args[1:], "-")+"-", user+"-") {
			return append(slices.Clone(args), "--as", user)
		}
	}
	return args
}

func (s *Scripts) run(ts *testscript.TestScript, line []string) Result {
	name, args := line[0], line[1:]
	if name == "kubectl" {
		args = s.AsDocumentedUser(args)
	}
	return s.Programs[name](ts, args)
}

// exits CODE PROGRAM ARGS...
func (s *Scripts) exits(ts *testscript.TestScript, _ bool, args []string) {
	result := s.run(ts, args[1:])
	result.Show(ts)
	if strconv.Itoa(result.ExitCode) != args[0] {
		ts.Fatalf("exit code %d, want %s", result.ExitCode, args[0])
	}
}

// until PATTERN PROGRAM ARGS... runs the program until its output matches.
func (s *Scripts) until(ts *testscript.TestScript, _ bool, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	var result Result
	err = s.within(func() error {
		result = s.run(ts, args[1:])
		if !pattern.MatchString(result.Stdout) {
			return fmt.Errorf("no match for %s", pattern)
		}
		return nil
	})
	result.Show(ts)
	ts.Check(err)
}

// sandbox VERB [ARGUMENT] breaks or mends something, or waits until the cluster is idle.
func (s *Scripts) sandbox(ts *testscript.TestScript, _ bool, args []string) {
	box, operator, ctx := s.env.Testbed, s.env.Operator, context.Background()
	switch args[0] {
	case "idle":
		ts.Check(s.within(func() error { return Idle(ctx, s.env) }))
	case "kill-worker":
		ts.Check(box.Workers.Kill(ctx, args[1]))
	case "revive-worker":
		ts.Check(box.Workers.Revive(ctx, args[1]))
	case "fail-device":
		ts.Check(box.Backend.FailDevice(args[1]))
	case "swap-device":
		ts.Check(box.Backend.SwapDevices(args[1]))
	case "stop-operator":
		ts.Check(operator.StopOperator())
	case "start-operator":
		ts.Check(errors.Join(operator.StartOperator(), operator.WaitForOperator(ctx)))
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

func (s *Scripts) within(check func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), s.env.Timeout)
	defer cancel()
	return sandbox.Until(ctx, func(context.Context) error { return check() })
}

// Idle returns an error while maintenance is under way, or a path that it has broken is not yet connected again.
func Idle(ctx context.Context, env *harness.Env) error {
	cluster := &v1alpha1.StorageCluster{ObjectMeta: harness.Meta(sandbox.ExampleCluster)}
	if err := env.Client.Get(ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil {
		return err
	}
	budget := cluster.Status.Budget
	busy := len(cluster.Status.Drains)+len(budget.Claims)+len(budget.Charges)+len(budget.Migrations) > 0
	lacksPaths := slices.ContainsFunc(budget.Routes, func(route v1alpha1.Route) bool { return len(route.Hosts) < 2 })
	if busy || lacksPaths || ptr.Deref(cluster.Status.Rebalancing, false) {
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
