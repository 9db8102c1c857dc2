package operator

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/controller/lvol"
	"github.com/ballast-storage/ballast/internal/controller/pin"
	"github.com/ballast-storage/ballast/internal/controller/realign"
	"github.com/ballast-storage/ballast/internal/controller/replication"
	"github.com/ballast-storage/ballast/internal/controller/task"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/webhook"
)

// setUpVolumes registers what puts volumes where users ask for them, and what lists volumes and tasks.
func setUpVolumes(ctx context.Context, manager ctrl.Manager, env operation.Env, backend *simplyblock.Client) error {
	webhook.ServeClaims(manager, env)
	return errors.Join(
		(&pin.Reconciler{Env: env}).SetUp(ctx, manager),
		(&pin.HintReconciler{Env: env}).SetUp(manager),
		(&realign.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&task.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&replication.Reconciler{Env: env}).SetUp(manager),
		(&lvol.Reconciler{Env: env}).SetUp(manager),
	)
}
