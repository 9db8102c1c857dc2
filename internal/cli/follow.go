package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/cli/screen"
)

// meter shows progress: on a terminal as a bar below a line for each stage, in a pipe as a line for
// each change.
type meter struct {
	to      *screen.Screen
	started time.Time
	last    progress
	away    bool
}

// showContact says when the API server goes away, and when it is back.
func (m *meter) showContact(away error) {
	switch elapsed := screen.Dim.Sprintf("%4s ", age(m.started)); {
	case away != nil && !m.away:
		m.to.Item(elapsed, screen.Warn.Sprintf("%v; trying again", away))
	case away == nil && m.away:
		m.to.Item(elapsed, plain("the API server answers again"))
	}
	m.away = away != nil
}

func (m *meter) show(p progress) {
	elapsed := screen.Dim.Sprintf("%4s ", age(m.started))
	held := len(p.blockers) > 0 && !slices.Equal(p.blockers, m.last.blockers)
	// A step is saved before it has a message of its own.
	message := plain(p.message)
	if p.message == m.last.message {
		message = screen.Text{}
	}
	switch {
	case p.done:
		m.to.EndLive()
		return
	case p.stage == m.last.stage && (message.Value == "" || m.to.Terminal() && !held):
	case !m.to.Terminal():
		m.to.Item(elapsed, plain(m.to.Bar(p.share, barWidth)), plain(strings.TrimSuffix(p.stage+": "+message.Value, ": ")))
	case p.stage == stageNew:
	case message.Value == "":
		m.to.Item(elapsed, screen.Bold.Of(p.stage))
	default:
		m.to.Item(elapsed, screen.Bold.Of(p.stage+":"), message)
	}
	if held {
		for _, blocker := range p.blockers {
			m.to.Item(bullet(5, screen.Warn), plain(blocker))
		}
	}
	m.last = p
	m.to.Live(screen.Dim.Sprintf("%4s", age(m.started)), screen.Good.Of(m.to.Bar(p.share, 2*barWidth)),
		screen.Plain.Sprintf("%3.0f%%", 100*p.share), plain(p.message))
}

// watch shows an object's progress until it is done. If the watching ends first, it says that the
// work goes on.
func (a *acting) watch(ctx context.Context, s *session, obj client.Object, look func(gone bool) (progress, error)) (progress, error) {
	if a.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, a.timeout, fmt.Errorf("--timeout of %s passed", a.timeout))
		defer cancel()
	}
	m := meter{to: a.log(s), started: time.Now()}
	var last progress
	err := s.Follow(ctx, obj, func(gone bool, away error) (done bool, err error) {
		m.showContact(away)
		if last, err = look(gone); err == nil {
			m.show(last)
		}
		return last.done, err
	})
	if m.to.EndLive(); ctx.Err() == nil {
		return last, err
	}
	if s.err.Terminal() {
		fmt.Fprint(s.err.Out, "\r") // Over the echo of Ctrl-C.
	}
	name := fmt.Sprintf("%s -n %s", obj.GetName(), obj.GetNamespace())
	s.err.Printf("Stopped watching. The work on %s goes on.", s.Ref(obj))
	s.err.Printf("See how it stands: kubectl ballast why %s", name)
	if cancellable(obj) {
		s.err.Printf("Stop it: kubectl ballast cancel %s", name)
	}
	return last, context.Cause(ctx)
}

// follow watches an operation to its end, which is an error unless it has succeeded.
func (a *acting) follow(ctx context.Context, s *session, obj client.Object) error {
	last, err := a.watch(ctx, s, obj, func(bool) (progress, error) { return progressOf(obj), nil })
	switch {
	case err != nil:
		return err
	case !last.done:
		return errors.New(s.Ref(obj) + " was deleted before it ended")
	case last.failed:
		return fmt.Errorf("%s ended %s: %s", s.Ref(obj), last.stage, last.message)
	}
	a.log(s).Line(screen.Good.Of("Done:"), plain(cmp.Or(last.message, s.Ref(obj)+" has succeeded")))
	return nil
}
