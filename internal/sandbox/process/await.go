package process

import (
	"context"
	"fmt"
	"path/filepath"
	"time"
)

const (
	readyPoll    = 25 * time.Millisecond
	readyTimeout = 3 * time.Minute
)

// Await polls ready until it passes. It gives up as soon as the child ends.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.done:
			return p.Failure()
		case <-ctx.Done():
			return fmt.Errorf("wait for %s (%w): %w", filepath.Base(p.cmd.Path), err, ctx.Err())
		case <-time.After(readyPoll):
		}
	}
}
