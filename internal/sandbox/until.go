package sandbox

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// longestWait bounds a wait whose context has no deadline. Only a failure has to wait it out.
const longestWait = 10 * time.Minute

// Until calls check until it passes. If ctx ends first, the error holds check's last complaint.
// Each pause is a tenth of the time waited so far, so a long wait costs few checks.
func Until(ctx context.Context, check func(context.Context) error) error {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, longestWait)
		defer cancel()
	}
	started := time.Now()
	pause := wait.DelayFunc(func() time.Duration { return max(10*time.Millisecond, time.Since(started)/10) })
	var complaint error
	err := pause.Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil || complaint == nil {
			complaint = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%w: %w", context.Cause(ctx), complaint)
	}
	return nil
}
