package sim

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilexec "k8s.io/client-go/util/exec"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/freeze"
)

// Pods stands in for the shells in which backup hooks run, since virtual time cannot wait for a process. It speaks as the real
// script does, which package freeze tests with a real shell.
type Pods struct {
	mu  sync.Mutex
	run func(pod client.ObjectKey, command string) error
}

// Allow lets the operator run commands, as a RoleBinding would. run is called for each command of a hook.
func (p *Pods) Allow(run func(pod client.ObjectKey, command string) error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.run = run
}

// exec is the connection of one operator process, which breaks when its life ends.
func (p *Pods) exec(life context.Context) freeze.Exec {
	return func(_ context.Context, c freeze.Command) error {
		p.mu.Lock()
		run := p.run
		p.mu.Unlock()
		switch {
		case life.Err() != nil:
			return life.Err()
		case run == nil:
			return apierrors.NewForbidden(corev1.Resource("pods/exec"), c.Pod.Name, errors.New("no RoleBinding allows it"))
		case c.Stdin == nil:
			if err := run(c.Pod, c.Args[2]); err != nil {
				return utilexec.CodeExitError{Err: err, Code: 1}
			}
			return nil
		}
		seconds, _ := strconv.Atoi(c.Args[6])
		expiry := time.NewTimer(time.Duration(seconds) * time.Second)
		defer expiry.Stop()
		say := func(word string) { fmt.Fprintln(c.Stdout, word) }

		say("begun")
		if err := run(c.Pod, c.Args[4]); err != nil {
			fmt.Fprintln(c.Stderr, err)
			say("refused")
		} else {
			say("frozen")
			released := make(chan struct{})
			go func() {
				defer close(released)
				_, _ = c.Stdin.Read(make([]byte, 1))
			}()
			select {
			case <-released:
				say("held")
			case <-expiry.C:
				say("expired")
			case <-life.Done():
			}
		}
		if run(c.Pod, c.Args[5]) != nil {
			say("stuck")
		} else {
			say("thawed")
		}
		return life.Err()
	}
}
