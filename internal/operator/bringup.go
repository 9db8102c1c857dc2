package operator

import (
	"errors"
	"net"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/controller/cluster"
	"github.com/ballast-storage/ballast/internal/controller/controlplane"
	"github.com/ballast-storage/ballast/internal/controller/node"
	"github.com/ballast-storage/ballast/internal/controller/nodeset"
	"github.com/ballast-storage/ballast/internal/controller/pool"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/webhook"
)

// setUpBringUp adds the controllers that build a cluster and keep it as its resources describe.
func setUpBringUp(manager ctrl.Manager, env operation.Env, backend *simplyblock.Client, o options) error {
	var resolver cluster.Resolver
	if o.checkEndpoints {
		resolver = net.DefaultResolver
	}
	return errors.Join(
		controlplane.SetUp(manager, env, backend),
		cluster.SetUp(manager, env, backend, resolver),
		nodeset.SetUp(manager, env, o.planeTLS),
		node.SetUp(manager, env, backend),
		pool.SetUp(manager, env, backend),
		webhook.SetUp(manager, o.namespace, o.serviceAccount),
	)
}
