// Package freeze runs a policy's hooks in a pod. The freeze and the thaw are one command, which thaws by itself when its connection
// ends or its time is up. So no application stays frozen because Ballast, its worker or the API server has died.
package freeze

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const (
	defaultTimeout = 30 * time.Second
	// maxOutput is how much of what the commands print goes into a message.
	maxOutput = 300
)

//go:embed freeze.sh
var script string

// Timeout returns how long the hooks may keep a pod frozen.
func Timeout(hooks v1alpha1.BackupHooks) time.Duration {
	if hooks.TimeoutSeconds != nil {
		return time.Duration(*hooks.TimeoutSeconds) * time.Second
	}
	return defaultTimeout
}

// Session is the freeze of one pod. Call Frozen, and then in any case Release.
type Session struct {
	pod     client.ObjectKey
	release *io.PipeWriter
	// words are what the script says. The channel is closed when the command has ended, after err is set.
	words  chan string
	heard  []string
	err    error
	output tail
	cancel context.CancelFunc
}

// Begin starts the freeze command.
func Begin(ctx context.Context, exec Exec, pod client.ObjectKey, hooks v1alpha1.BackupHooks) *Session {
	ctx, cancel := context.WithCancel(ctx)
	stdin, release := io.Pipe()
	words, stdout := io.Pipe()
	s := &Session{pod: pod, release: release, words: make(chan string), cancel: cancel}
	seconds := strconv.Itoa(int(Timeout(hooks).Seconds()))
	go func() {
		err := exec(ctx, Command{
			Pod: pod, Container: hooks.Container, Args: []string{"sh", "-c", script, "ballast-freeze", hooks.Freeze, hooks.Thaw, seconds},
			Stdin: stdin, Stdout: stdout, Stderr: &s.output,
		})
		_, _ = stdin.Close(), stdout.CloseWithError(err) // Neither can fail.
	}()
	go func() {
		defer close(s.words)
		defer func() { _ = words.Close() }()
		lines := bufio.NewScanner(words)
		for lines.Scan() {
			select {
			case s.words <- lines.Text():
			case <-ctx.Done():
				return
			}
		}
		s.err = lines.Err()
	}()
	return s
}

// await returns the first of the words that the script has said or says next, or an error if none comes.
func (s *Session) await(ctx context.Context, wanted ...string) (string, error) {
	for {
		if i := slices.IndexFunc(s.heard, func(word string) bool { return slices.Contains(wanted, word) }); i >= 0 {
			return s.heard[i], nil
		}
		select {
		case <-ctx.Done():
			return "", errors.New("it did not return in time")
		case word, open := <-s.words:
			if !open {
				return "", cmp.Or(s.err, errors.New("the command ended early"))
			}
			if known := []string{"begun", "frozen", "refused", "expired", "held", "thawed", "stuck"}; slices.Contains(known, word) &&
				!slices.Contains(s.heard, word) {
				s.heard = append(s.heard, word)
			}
		}
	}
}

// Frozen returns nil once the pod is frozen.
func (s *Session) Frozen(ctx context.Context) error {
	switch word, err := s.await(ctx, "frozen", "refused", "expired"); {
	case err != nil:
		return fmt.Errorf("the freeze of pod %s failed: %w%s", s.pod.Name, err, &s.output)
	case word == "expired":
		return fmt.Errorf("the freeze of pod %s took longer than spec.hooks.timeoutSeconds", s.pod.Name)
	case word == "refused":
		_, _ = s.await(ctx, "thawed", "stuck") // What it printed travels apart from the words, and has arrived by then.
		return fmt.Errorf("the freeze command failed in pod %s%s", s.pod.Name, &s.output)
	}
	return nil
}

// Outcome is how a session ended.
type Outcome struct {
	// Held means that the pod stayed frozen until its release.
	Held bool
	// Thawed means that it is surely not frozen now.
	Thawed bool
}

// Release has the pod thawed, and ends the session.
func (s *Session) Release(ctx context.Context) Outcome {
	defer s.cancel()
	go func() {
		_, _ = io.WriteString(s.release, "\n") // It fails if the command has ended, which await then tells.
		_ = s.release.Close()
	}()
	ending, _ := s.await(ctx, "thawed", "stuck")
	held, expired := slices.Index(s.heard, "held"), slices.Index(s.heard, "expired")
	return Outcome{Held: held >= 0 && (expired < 0 || held < expired), Thawed: ending == "thawed" || len(s.heard) == 0}
}

// Thaw runs the thaw command alone, for a session whose end nobody has seen.
func Thaw(ctx context.Context, exec Exec, pod client.ObjectKey, hooks v1alpha1.BackupHooks) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout(hooks))
	defer cancel()
	var output tail
	command := Command{Pod: pod, Container: hooks.Container, Args: []string{"sh", "-c", hooks.Thaw}, Stdout: &output, Stderr: &output}
	if err := exec(ctx, command); err != nil {
		return fmt.Errorf("the thaw of pod %s failed: %w%s", pod.Name, err, &output)
	}
	return nil
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(more []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, more[max(len(more)-maxOutput, 0):]...)
	t.text = t.text[max(len(t.text)-maxOutput, 0):]
	return len(more), nil
}

// String returns a clause to add to a message, or "".
func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if text := bytes.TrimSpace(t.text); len(text) > 0 {
		return fmt.Sprintf("; it printed %q", text)
	}
	return ""
}
