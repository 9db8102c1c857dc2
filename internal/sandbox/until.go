package sandbox

import (
	"context"
	"fmt"
	"time"
)

const (
	firstPoll = 10 * time.Millisecond
	lastPoll  = 100 * time.Millisecond
	// patience is generous, since only a failure has to wait it out.
	patience = 10 * time.Minute
)

// Until calls check until it passes. If ctx ends first, the error holds check's last complaint.
func Until(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var complaint error
	for pause := firstPoll; ; pause = min(pause+firstPoll, lastPoll) {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil || complaint == nil {
			complaint = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), complaint)
		case <-time.After(pause):
		}
	}
}
