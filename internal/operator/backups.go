package operator

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/backups"
	"github.com/ballast-storage/ballast/internal/controller/backup"
	"github.com/ballast-storage/ballast/internal/controller/backuppolicy"
	"github.com/ballast-storage/ballast/internal/controller/chain"
	"github.com/ballast-storage/ballast/internal/controller/restore"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

// SetUpBackups registers what makes, keeps and restores backups, at most limit at a time in each
// cluster. It needs the indexes of package claims.
func SetUpBackups(ctx context.Context, manager ctrl.Manager, env backups.Env, backend *simplyblock.Client, limit int) error {
	env.Catalog = backups.NewCatalog(env.Env, backend)
	return errors.Join(
		backups.Index(ctx, manager.GetFieldIndexer()),
		(&backup.Reconciler{Env: env, Backend: backend, Limit: limit}).SetUp(manager),
		(&backup.Discoverer{Env: env, Backend: backend}).SetUp(manager),
		(&restore.Reconciler{Env: env, Backend: backend}).SetUp(manager),
		(&backuppolicy.Reconciler{Env: env, Backend: backend, Limit: limit}).SetUp(manager),
		(&chain.Reconciler{Env: env, Backend: backend}).SetUp(manager),
	)
}
