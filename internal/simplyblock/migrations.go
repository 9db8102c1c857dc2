package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// PrepareMigration builds the target side of a subsystem's migration and returns the new paths. A
// repeat with the same target returns the same migration. hostNQN is needed only for a
// subsystem that has allowed hosts.
func (c *Client) PrepareMigration(ctx context.Context, cluster, nqn, target, hostNQN string) (storage.Migration, error) {
	return one[migrationReply](ctx, c, http.MethodPost, clusterRoute("{}/subsystems/{}/migrations/", cluster, nqn),
		migrationRequest{Target: target, HostNQN: hostNQN})
}

// Migrations lists a subsystem's migrations, finished ones included, in no order.
func (c *Client) Migrations(ctx context.Context, cluster, nqn string) ([]storage.Migration, error) {
	return list[migrationReply](ctx, c, clusterRoute("{}/subsystems/{}/migrations/", cluster, nqn))
}

// Migration reads one migration.
func (c *Client) Migration(ctx context.Context, cluster, nqn, id string) (storage.Migration, error) {
	return one[migrationReply](ctx, c, http.MethodGet, clusterRoute("{}/subsystems/{}/migrations/{}/", cluster, nqn, id), nil)
}

// ContinueMigration starts the copy. Read the migration first: the backend would revive a
// cancelled one, whose target is gone.
func (c *Client) ContinueMigration(ctx context.Context, cluster, nqn, id string) error {
	// No deadline: one that passed after the cutover would remove the side that is serving.
	return c.call(ctx, http.MethodPost, clusterRoute("{}/subsystems/{}/migrations/{}/continue", cluster, nqn, id),
		continueRequest{DeadlineSeconds: 0}, nil)
}

// CancelMigration removes the target side. It is safe only before the migration is continued.
func (c *Client) CancelMigration(ctx context.Context, cluster, nqn, id string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/subsystems/{}/migrations/{}/", cluster, nqn, id), nil, nil)
}

type migrationRequest struct {
	Target  string `json:"target_node_id"`
	HostNQN string `json:"host_nqn,omitempty"`
}

type continueRequest struct {
	DeadlineSeconds int `json:"deadline_seconds"`
}

// migrationReply covers both the single and the batch shape.
type migrationReply struct {
	ID              string      `json:"id"`
	SourceID        string      `json:"source_node_id"`
	TargetID        string      `json:"target_node_id"`
	Status          string      `json:"status"`
	Phase           string      `json:"phase"`
	SnapshotsCopied int         `json:"snaps_migrated"`
	SnapshotsTotal  int         `json:"snaps_total"`
	Error           string      `json:"error_message"`
	Paths           []pathReply `json:"connect_strings"`
}

// pathReply leaves out the shell command, which holds DH-CHAP secrets.
type pathReply struct {
	NQN               string `json:"nqn"`
	Transport         string `json:"transport"`
	IP                string `json:"ip"`
	Port              int    `json:"port"`
	IOQueues          int    `json:"nr-io-queues"`
	ReconnectDelay    int    `json:"reconnect-delay"`
	FastIOFailTimeout int    `json:"fast-io-fail-tmo"`
	KeepAliveTimeout  int    `json:"keep-alive-tmo"`
	LossTimeout       int    `json:"ctrl-loss-tmo"`
	HostInterface     string `json:"host-iface"`
}

func (r pathReply) plain() storage.Path { return storage.Path(r) }

func (r migrationReply) plain() storage.Migration {
	migration := storage.Migration{
		ID: r.ID, SourceID: r.SourceID, TargetID: r.TargetID, State: r.state(), Phase: r.Phase,
		SnapshotsCopied: r.SnapshotsCopied, SnapshotsTotal: r.SnapshotsTotal, Error: r.Error,
	}
	for _, path := range r.Paths {
		migration.Paths = append(migration.Paths, path.plain())
	}
	return migration
}

// state needs both fields: a batch is "running" from its creation, and a cancelled migration
// keeps its phase.
func (r migrationReply) state() storage.MigrationState {
	switch {
	case r.Status == "done":
		return storage.MigrationDone
	case r.Status == "failed":
		return storage.MigrationFailed
	case r.Status == "cancelled":
		return storage.MigrationCancelled
	case r.Phase == "pre_created":
		return storage.MigrationPrepared
	}
	return storage.MigrationCopying
}
