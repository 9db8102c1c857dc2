package operator

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/claims"
	"github.com/ballast-storage/ballast/internal/controller/budget"
	"github.com/ballast-storage/ballast/internal/controller/clusterops"
	"github.com/ballast-storage/ballast/internal/controller/drain"
	"github.com/ballast-storage/ballast/internal/controller/guard"
	"github.com/ballast-storage/ballast/internal/controller/migration"
	"github.com/ballast-storage/ballast/internal/controller/nodeops"
	"github.com/ballast-storage/ballast/internal/controller/review"
	"github.com/ballast-storage/ballast/internal/controller/routes"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/webhook"
)

// setUpMaintenance registers the controllers that change a running cluster.
func setUpMaintenance(ctx context.Context, manager ctrl.Manager, env operation.Env, backend *simplyblock.Client, o options) error {
	webhook.ServeEvictions(manager, env)
	return errors.Join(
		claims.Index(ctx, manager.GetFieldIndexer()),
		(&budget.Reconciler{Env: env}).SetUp(manager),
		(&nodeops.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&clusterops.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&drain.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&guard.Reconciler{Env: env, Image: o.agentImage}).SetUp(manager),
		(&review.Reconciler{Env: env}).SetUp(manager),
		(&routes.Reconciler{Env: env, Backend: backend, Image: o.agentImage}).SetUp(manager),
		(&migration.Reconciler{Env: env, Backend: backend, Image: o.agentImage}).SetUp(manager),
	)
}
