// Package controller lists every controller of the operator. Each lives in a package of its own below this one.
package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/backupindex"
	"github.com/ballast-storage/ballast/internal/controller/backup/backup"
	"github.com/ballast-storage/ballast/internal/controller/backup/chain"
	"github.com/ballast-storage/ballast/internal/controller/backup/imports"
	"github.com/ballast-storage/ballast/internal/controller/backup/policy"
	"github.com/ballast-storage/ballast/internal/controller/backup/populator"
	"github.com/ballast-storage/ballast/internal/controller/backup/restore"
	"github.com/ballast-storage/ballast/internal/controller/backup/set"
	"github.com/ballast-storage/ballast/internal/controller/backup/source"
	"github.com/ballast-storage/ballast/internal/controller/inventory/expiry"
	"github.com/ballast-storage/ballast/internal/controller/inventory/history"
	"github.com/ballast-storage/ballast/internal/controller/inventory/lvol"
	"github.com/ballast-storage/ballast/internal/controller/inventory/task"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/budget"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/clusterops"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/drain"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/guard"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/insync"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/journal"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/machine"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/nodeops"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/outage"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/pdb"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/reachability"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/replace"
	"github.com/ballast-storage/ballast/internal/controller/maintenance/review"
	"github.com/ballast-storage/ballast/internal/controller/provision/cluster"
	"github.com/ballast-storage/ballast/internal/controller/provision/controlplane"
	"github.com/ballast-storage/ballast/internal/controller/provision/node"
	"github.com/ballast-storage/ballast/internal/controller/provision/nodeset"
	"github.com/ballast-storage/ballast/internal/controller/provision/pool"
	"github.com/ballast-storage/ballast/internal/controller/provision/undecodable"
	"github.com/ballast-storage/ballast/internal/controller/takeover"
	"github.com/ballast-storage/ballast/internal/controller/takeover/replication"
	"github.com/ballast-storage/ballast/internal/controller/volume/migration"
	"github.com/ballast-storage/ballast/internal/controller/volume/paths"
	"github.com/ballast-storage/ballast/internal/controller/volume/pin"
	"github.com/ballast-storage/ballast/internal/controller/volume/probe"
	"github.com/ballast-storage/ballast/internal/controller/volume/realign"
	"github.com/ballast-storage/ballast/internal/controller/volume/rebalance"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/volumes"
)

// Options are the settings that only single controllers need.
type Options struct {
	// AgentImage is Ballast's own image, which guards, drain gates and path Jobs run.
	AgentImage string
	// ProbeImage is the image of the latency probes.
	ProbeImage string
	// BaselinePause is the pause between the samples of a latency baseline.
	BaselinePause time.Duration
	// MaxBackups is how many backups each cluster makes at a time.
	MaxBackups int
	// PlaneTLS says how the storage-node pods are secured.
	PlaneTLS manifest.PlaneTLS
	// Resolver checks the hosts of a new cluster's S3 and Vault. Nil skips the check.
	Resolver cluster.Resolver
	// PrometheusTransport, if set, carries the rebalancer's queries in place of the network.
	PrometheusTransport http.RoundTripper
	// Store reaches the buckets of the backups.
	Store backupindex.Store
	// Exec runs the hooks of backup policies.
	Exec freeze.Exec
	// Machines reaches those of Cluster API.
	Machines client.Client
	// Metrics gets the controllers' own metrics.
	Metrics prometheus.Registerer
}

// Controller is anything that can add itself to a manager.
type Controller interface {
	SetupWithManager(ctrl.Manager) error
}

// All returns the operator's controllers.
func All(env deps.Env, backend *simplyblock.Client, o Options) []Controller {
	catalog, index := backupchain.NewCatalog(env, backend), &backupindex.Writer{Env: env, Store: o.Store}
	return []Controller{
		// provision: build a cluster, and keep it as its resources describe.
		&controlplane.Reconciler{Env: env, Backend: backend},
		&cluster.Reconciler{Env: env, Backend: backend, Resolver: o.Resolver},
		&cluster.Forgetter{Env: env},
		&nodeset.Reconciler{Env: env, TLS: o.PlaneTLS},
		&node.Reconciler{Env: env, Backend: backend},
		&pool.Reconciler{Env: env, Backend: backend},
		&undecodable.Reconciler{Env: env},

		// maintenance: take nodes down and bring them back, within the safety budget.
		&budget.Reconciler{Env: env},
		&nodeops.Reconciler{Env: env, Backend: backend},
		&clusterops.Reconciler{Env: env, Backend: backend},
		&drain.Reconciler{Env: env, Backend: backend},
		&pdb.Reconciler{Env: env, Image: o.AgentImage},
		&pdb.OrphanReconciler{Env: env},
		&outage.Reconciler{Env: env, Backend: backend},
		&journal.Reconciler{Env: env, Backend: backend},
		&reachability.Reconciler{Env: env},
		&insync.Reconciler{Env: env},
		&guard.Reconciler{Env: env, Image: o.AgentImage},
		&review.Reconciler{Env: env, Image: o.AgentImage},
		&replace.Reconciler{Env: env, Image: o.AgentImage},
		&machine.Reconciler{Env: env, Machines: o.Machines},

		// volume: keep volumes connected, and on the right nodes.
		&paths.Reconciler{Env: env, Backend: backend, Image: o.AgentImage},
		&migration.Reconciler{Env: env, Backend: backend, Image: o.AgentImage},
		&rebalance.Reconciler{Env: env, Backend: backend, PrometheusTransport: o.PrometheusTransport},
		&probe.Reconciler{Env: env, Backend: backend, Image: o.ProbeImage, Pause: o.BaselinePause, Metrics: o.Metrics},
		&pin.Reconciler{Env: env},
		&pin.HintReconciler{Env: env},
		&realign.Reconciler{Env: env, Backend: backend},

		// backup: make, keep and restore backups.
		&backup.Reconciler{Env: env, Backend: backend, Catalog: catalog, Index: index, Limit: o.MaxBackups},
		&backup.Discoverer{Env: env, Backend: backend, Catalog: catalog, Index: index},
		&set.Reconciler{Env: env, Backend: backend, Exec: o.Exec},
		&restore.Reconciler{Env: env, Backend: backend, Catalog: catalog, Store: o.Store},
		&populator.Reconciler{Env: env},
		&imports.Reconciler{Env: env, Catalog: catalog, Store: o.Store},
		&source.Reconciler{Env: env, Backend: backend},
		&policy.Reconciler{Env: env, Backend: backend, Catalog: catalog, Limit: o.MaxBackups},
		&chain.Reconciler{Env: env, Backend: backend, Catalog: catalog, Index: index},

		// inventory: show the backend's volumes and tasks, and what was done.
		&history.Reconciler{Env: env},
		&expiry.Reconciler{Env: env},
		&lvol.Reconciler{Env: env},
		&task.Reconciler{Env: env, Backend: backend},

		// takeover: report what only simplyblock's operator serves.
		&takeover.Reconciler{Env: env},
		&replication.Reconciler{Env: env},
	}
}

// SetupWithManager adds all controllers to the manager, with the cache indexes that they use.
func SetupWithManager(ctx context.Context, manager ctrl.Manager, env deps.Env, backend *simplyblock.Client, o Options) error {
	indexer := manager.GetFieldIndexer()
	errs := []error{volumes.Index(ctx, indexer), backupchain.Index(ctx, indexer), pin.Index(ctx, indexer), kinds.Index(ctx, indexer)}
	for _, c := range All(env, backend, o) {
		errs = append(errs, c.SetupWithManager(manager))
	}
	return errors.Join(errs...)
}
