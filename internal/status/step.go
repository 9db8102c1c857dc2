package status

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"
)

// WithStep returns a context whose logger names the step. The backend client logs each mutating call with that logger.
func WithStep(ctx context.Context, step string) context.Context {
	return log.IntoContext(ctx, log.FromContext(ctx).WithValues("step", step))
}
