package backend

// migrationView holds what the two shapes of a migration share.
type migrationView struct {
	ID          string          `json:"id"`
	SourceID    string          `json:"source_node_id"`
	TargetID    string          `json:"target_node_id"`
	Phase       migrationPhase  `json:"phase"`
	Status      migrationStatus `json:"status"`
	Problem     string          `json:"error_message"`
	Connections []connection    `json:"connect_strings"`
}

type singleView struct {
	migrationView
	VolumeID        string `json:"lvol_id"`
	Snapshots       int    `json:"snaps_total"`
	SnapshotsCopied int    `json:"snaps_migrated"`
	Rounds          int    `json:"intermediate_snap_rounds"`
	MaxRounds       int    `json:"max_intermediate_snap_rounds"`
	Retries         int    `json:"retry_count"`
	MaxRetries      int    `json:"max_retries"`
	Started         int64  `json:"started_at"`
	Completed       int64  `json:"completed_at"`
}

type batchView struct {
	migrationView
	ClusterID string `json:"cluster_id"`
	NQN       string `json:"target_nqn"`
	Members   int    `json:"member_count"`
}

// view has no connections: only the reply to a creation does.
func (m *migration) view() any { return m.viewWith([]connection{}) }

func (m *migration) viewWith(connections []connection) any {
	shared := migrationView{m.id, m.source.id, m.target.id, m.phase, m.status, m.problem, connections}
	if m.batch() {
		return batchView{shared, m.source.cluster.id, m.subsystem.nqn, m.members}
	}
	return singleView{
		migrationView: shared, VolumeID: m.subsystem.founderID, Snapshots: m.snapshots, SnapshotsCopied: m.snapshotsCopied,
		Rounds: m.rounds, MaxRounds: 3, Retries: m.retries, MaxRetries: m.maxRetries,
		Started: m.started.Unix(), Completed: max(m.completed.Unix(), 0),
	}
}

func (m *migration) newTask() *task {
	name := taskMigration
	if m.batch() {
		name = taskBatchMigration
	}
	t := m.source.cluster.newTask(name, m.source)
	t.params = struct {
		MigrationID string `json:"migration_id"`
		VolumeID    string `json:"lvol_id"`
		TargetID    string `json:"target_node_id"`
	}{m.id, m.subsystem.founderID, m.target.id}
	return t
}
