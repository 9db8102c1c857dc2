package operator

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

func setUpBringUp(ctx context.Context, manager ctrl.Manager, env operation.Env, backend *simplyblock.Client, o options) error {
	return nil
}
