package freeze_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/freeze"
)

// shell runs commands with the real sh, in a folder of its own.
type shell struct {
	dir string
	// cut ends the connection as a container runtime may: it closes all streams, and kills the command but not its children.
	cut chan struct{}
}

func newShell(t *testing.T) shell { return shell{dir: t.TempDir(), cut: make(chan struct{})} }

func (s shell) exec(ctx context.Context, c freeze.Command) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-s.cut:
			cancel()
		case <-ctx.Done():
		}
	}()
	command := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = s.dir, c.Stdout, c.Stderr, 100*time.Millisecond
	stdin, err := command.StdinPipe()
	if err == nil && c.Stdin != nil {
		go func() { _, _ = io.Copy(stdin, c.Stdin) }()
	}
	return errors.Join(err, command.Run())
}

func (s shell) frozen() bool {
	_, err := os.Stat(filepath.Join(s.dir, "frozen"))
	return err == nil
}

func (s shell) begin(t *testing.T, freezeCommand string, seconds int32) *freeze.Session {
	// The thaw prints first, which must not fail for a lost connection.
	hooks := v1alpha1.BackupHooks{Freeze: freezeCommand, Thaw: "echo thawing && rm -f frozen", TimeoutSeconds: &seconds}
	return freeze.Begin(t.Context(), s.exec, client.ObjectKey{Name: "db"}, hooks)
}

func (s shell) requireThaw(t *testing.T) {
	require.Eventually(t, func() bool { return !s.frozen() }, time.Minute, 5*time.Millisecond)
}

func TestAPodIsFrozenUntilItsRelease(t *testing.T) {
	s := newShell(t)
	session := s.begin(t, `echo held; echo "$1 'quoted'" >frozen`, 300)
	require.NoError(t, session.Frozen(t.Context()))
	assert.True(t, s.frozen())
	assert.Equal(t, freeze.Outcome{Held: true, Thawed: true}, session.Release(t.Context()))
	assert.False(t, s.frozen())
}

func TestAPodThawsWhenTheConnectionIsLost(t *testing.T) {
	s := newShell(t)
	session := s.begin(t, "touch frozen", 300)
	require.NoError(t, session.Frozen(t.Context()))
	close(s.cut)
	s.requireThaw(t)
	assert.False(t, session.Release(t.Context()).Held)
}

func TestAPodThawsWhenNobodyReleasesIt(t *testing.T) {
	s := newShell(t)
	session := s.begin(t, "touch frozen", 2)
	require.NoError(t, session.Frozen(t.Context()))
	s.requireThaw(t)
	assert.Equal(t, freeze.Outcome{Thawed: true}, session.Release(t.Context()))
}

func TestAFreezeThatFailsOrHangsHalfWayIsThawed(t *testing.T) {
	for command, want := range map[string]string{
		"touch frozen; echo no such table; false": "no such table", "touch frozen; sleep 300": "pod db",
	} {
		s := newShell(t)
		session := s.begin(t, command, 2)
		require.ErrorContains(t, session.Frozen(t.Context()), want)
		assert.Equal(t, freeze.Outcome{Thawed: true}, session.Release(t.Context()))
		assert.False(t, s.frozen())
	}
}

func TestAThawThatFailsIsNotTakenForOne(t *testing.T) {
	s, hooks := newShell(t), v1alpha1.BackupHooks{Freeze: "true", Thaw: "echo busy; false"}
	session := freeze.Begin(t.Context(), s.exec, client.ObjectKey{Name: "db"}, hooks)
	require.NoError(t, session.Frozen(t.Context()))
	assert.Equal(t, freeze.Outcome{Held: true}, session.Release(t.Context()))
	require.ErrorContains(t, freeze.Thaw(t.Context(), s.exec, client.ObjectKey{Name: "db"}, hooks), "busy")
}
