package operator

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/controller/rebalance"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// setUpRebalancing registers the controller that moves volumes off overloaded nodes.
func setUpRebalancing(manager ctrl.Manager, env operation.Env, backend *simplyblock.Client) error {
	return (&rebalance.Reconciler{Env: env, Backend: backend}).SetUp(manager)
}
