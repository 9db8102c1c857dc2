package process

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	readyPoll    = 25 * time.Millisecond
	readyTimeout = 3 * time.Minute
)

// Await polls ready until it passes. It gives up as soon as the child ends.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	var notReady error
	err := wait.PollUntilContextTimeout(ctx, readyPoll, readyTimeout, true, func(ctx context.Context) (bool, error) {
		notReady = ready(ctx)
		if notReady == nil {
			return true, nil
		}
		select {
		case <-p.done:
			return false, p.Failure()
		default:
			return false, nil
		}
	})
	if wait.Interrupted(err) {
		return fmt.Errorf("wait for %s (%w): %w", filepath.Base(p.cmd.Path), notReady, err)
	}
	return err
}
