package backend

import (
	"slices"
	"time"
)

type (
	migrationStatus string
	migrationPhase  string
)

const (
	migrationNew       migrationStatus = "new"
	migrationRunning   migrationStatus = "running"
	migrationSuspended migrationStatus = "suspended"
	migrationDone      migrationStatus = "done"
	migrationFailed    migrationStatus = "failed"
	migrationCancelled migrationStatus = "cancelled"

	phasePreCreated    migrationPhase = "pre_created"
	phaseSnapCopy      migrationPhase = "snap_copy"
	phaseVolumeCopy    migrationPhase = "lvol_migrate"
	phaseIntermediate  migrationPhase = "intermediate"
	phaseCleanupSource migrationPhase = "cleanup_source"
	phaseCleanupTarget migrationPhase = "cleanup_target"
	phaseCompleted     migrationPhase = "completed"
)

type migration struct {
	id             string
	subsystem      *subsystem
	source, target *node
	members        int
	status         migrationStatus
	phase          migrationPhase
	problem        string
	// active says that it blocks other work. An expired batch still reads running, but is not.
	active bool
	// targetBuilt says that the target's paths exist. A revived migration has none.
	targetBuilt bool
	cancelAsked bool

	started, completed, deadline time.Time
	retries, maxRetries          int
	snapshots, snapshotsCopied   int
	rounds                       int
}

func (m *migration) path() string    { return m.subsystem.migrationsPath() + m.id + "/" }
func (m *migration) batch() bool     { return m.subsystem.slots > 1 }
func (m *migration) continued() bool { return m.phase != phasePreCreated }

func (m *migration) unfinished() bool {
	return m.status == migrationNew || m.status == migrationRunning || m.status == migrationSuspended
}

func (s *subsystem) activeMigration() *migration {
	return find(s.migrations, func(m *migration) bool { return m.active })
}

func (b *Backend) setActive(m *migration, active bool) {
	c := m.source.cluster
	m.active, b.touched = active, true
	if c.migrations = without(c.migrations, m); active {
		c.migrations = append(c.migrations, m)
		b.countMigrations(c)
	} else {
		m.targetBuilt = false
	}
}

func (b *Backend) getMigration(c *call) *response { return success(c.migration.view()) }

func (b *Backend) listMigrations(c *call) *response {
	return listOf(c.subsystem.migrations, (*migration).view)
}

type migrationParams struct {
	TargetID    string  `json:"target_node_id" required:"true"`
	LossTimeout int     `json:"ctrl_loss_tmo"`
	HostNQN     *string `json:"host_nqn"`
}

// createMigration checks neither room, nor failure domains, nor the pool's tie.
func (b *Backend) createMigration(c *call) *response {
	params := migrationParams{LossTimeout: defaultLossTimeout}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	if params.HostNQN != nil && !hostNQNForm.MatchString(*params.HostNQN) {
		return c.invalidValue("String should be an NQN", "host_nqn")
	}
	s, target := c.subsystem, c.cluster.node(params.TargetID)
	if refusal := s.refuseTarget(target, params); refusal != nil {
		return refusal
	}
	if refusal := refuseForNow(s.node, target); refusal != nil {
		return refusal
	}
	m := find(s.migrations, (*migration).unfinished)
	switch {
	case m == nil:
		m = b.prepareMigration(s, target)
	case m.target != target:
		return badRequest("An active migration for %s already exists targeting a different node (%s). Cancel it first.", s.founderID, m.target.id)
	case m.continued():
		return badRequest("Migration %s for %s is already past pre-create (phase=%s). Use /continue or cancel it.", m.id, s.founderID, m.phase)
	}
	connections := []connection{}
	if first := find(s.volumes, func(v *volume) bool { return v.namespaceID == 1 }); first != nil {
		connections = s.connections(target, params.LossTimeout, first.allowedHosts())
	}
	return c.created(m.path(), formatFull, m.viewWith(connections))
}

func (s *subsystem) refuseTarget(target *node, params migrationParams) *response {
	switch {
	case target == nil:
		return badRequest("Target node %s not found", params.TargetID)
	case target == s.node:
		return badRequest("LVol %s is already on node %s; cannot migrate to the same node", s.founderID, target.id)
	case !target.hasStore:
		return badRequest("Target node %s has no lvstore", target.id)
	case params.HostNQN == nil && slices.ContainsFunc(s.volumes, func(v *volume) bool { return len(v.allowedHosts()) > 0 }):
		return badRequest("LVol %s has allowed hosts; --host-nqn is required", s.founderID)
	}
	return nil
}

// refuseForNow holds the refusals that pass with time.
func refuseForNow(source, target *node) *response {
	switch c := source.cluster; {
	case !c.is(clusterActive):
		return badRequest("Cluster %s is not active (status=%s)", c.id, c.status)
	case c.rebalance.open() && c.rebalancingFlag:
		return badRequest("Cluster %s is rebalancing; wait for it to finish before migrating", c.id)
	case c.rebalance.open():
		return badRequest("Node %s has a data migration in progress", source.id)
	case !target.serving:
		return badRequest("Node %s is not primary/leader of its store", target.id)
	}
	return nil
}

func (b *Backend) prepareMigration(s *subsystem, target *node) *migration {
	m := &migration{
		id: b.newID(), subsystem: s, source: s.node, target: target, members: len(s.volumes),
		status: migrationNew, phase: phasePreCreated, targetBuilt: true, started: time.Now(), maxRetries: 5,
	}
	if m.batch() {
		m.status = migrationRunning
	}
	s.migrations = append(s.migrations, m)
	b.setActive(m, true)
	b.effect("migration.create")
	expiry := m.started.Add(b.timing.PreCreated)
	b.spawn(func() {
		b.sleepUntil(expiry)
		if m.active && !m.continued() {
			b.setActive(m, false)
			b.effect("migration.expire")
			if !m.batch() {
				m.status = migrationCancelled
			}
		}
	})
	return m
}

// continueMigration checks the phase and not the status, so it revives a cancelled migration.
func (b *Backend) continueMigration(c *call) *response {
	params := struct {
		MaxRetries int `json:"max_retries"`
		Deadline   int `json:"deadline_seconds"`
	}{10, 14400}
	if refusal := c.decode(&params); refusal != nil {
		return refusal
	}
	m := c.migration
	if refusal := m.refuseContinue(); refusal != nil {
		return refusal
	}
	if !m.active {
		b.setActive(m, true)
		b.effect("migration.revive")
	}
	m.status, m.phase, m.maxRetries = migrationRunning, phaseSnapCopy, params.MaxRetries
	m.snapshots = max(m.subsystem.countSnapshots(), 1)
	if params.Deadline > 0 {
		m.deadline = time.Now().Add(time.Duration(params.Deadline) * time.Second)
	}
	b.effect("migration.continue")
	t := m.newTask()
	b.spawn(func() { b.runMigration(m, t) })
	return success(struct {
		ID string `json:"migration_id"`
	}{m.id})
}

func (m *migration) refuseContinue() *response {
	switch {
	case m.continued():
		return badRequest("Migration %s is not in PHASE_PRE_CREATED (phase=%s)", m.id, m.phase)
	case m.batch():
	case !m.target.is(nodeOnline):
		return badRequest("Target node is not online (status=%s)", m.target.status)
	case !m.source.is(nodeOnline, nodeSuspended):
		return badRequest("Source node is not online (status=%s)", m.source.status)
	case m.subsystem.volumes[0].status != statusOnline:
		return badRequest("Volume is not online (status=%s)", m.subsystem.volumes[0].status)
	}
	return refuseForNow(m.source, m.target)
}

// cancelMigration only sets a flag once the copy has begun.
func (b *Backend) cancelMigration(c *call) *response {
	m := c.migration
	if !m.unfinished() {
		return badRequest("Migration is not active (status=%s)", m.status)
	}
	if !m.cancelAsked {
		b.effect("migration.cancel")
	}
	if m.continued() {
		m.cancelAsked = true
	} else {
		m.status = migrationCancelled
		b.setActive(m, false)
	}
	return success(struct {
		Status migrationStatus `json:"status"`
	}{migrationCancelled})
}
