package simplyblock

import (
	"context"
	"errors"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Outcome tells how a call went.
type Outcome struct {
	// Route is the path below /api/v2, with {} for each identifier.
	Method, Route string
	// Status is 0 if no whole answer came.
	Status int
	Took   time.Duration
}

// record logs a call if it can change the backend, and passes its outcome to Config.Report.
func (c *Client) record(ctx context.Context, path route, outcome Outcome) {
	if outcome.Method != http.MethodGet {
		logMutation(ctx, path, outcome)
	}
	// A call that Ballast itself canceled says nothing about the backend's health.
	if c.report != nil && !errors.Is(ctx.Err(), context.Canceled) {
		c.report(outcome)
	}
}

// logMutation leaves out the bodies of request and reply, since both can hold credentials.
func logMutation(ctx context.Context, path route, outcome Outcome) {
	fields := []any{"method", outcome.Method, "route", outcome.Route, "ids", path.ids}
	if len(path.query) > 0 {
		fields = append(fields, "query", path.query.Encode())
	}
	fields = append(fields, "outcome", outcome.result(), "status", outcome.Status, "took", outcome.Took.Round(time.Millisecond))
	log.FromContext(ctx).Info("Called the control plane", fields...)
}

// result is "unknown" where the call may or may not have taken effect; see IsRefused.
func (o Outcome) result() string {
	switch {
	case o.Status == 0, o.Status > http.StatusInternalServerError:
		return "unknown"
	case o.Status >= http.StatusMultipleChoices:
		return "refused"
	}
	return "accepted"
}
