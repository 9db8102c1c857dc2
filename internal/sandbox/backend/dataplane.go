package backend

import (
	"errors"
	"fmt"
	"slices"
)

// Path is one NVMe-oF address of a subsystem.
type Path struct {
	IP   string
	Port int
}

// PathState is what a host's kernel would say of a path.
type PathState int

const (
	// PathDead means that nothing answers there for the subsystem.
	PathDead PathState = iota
	// PathInaccessible is live but carries no I/O, as a migration's target before the cutover.
	PathInaccessible
	// PathAccessible carries I/O.
	PathAccessible
)

// The causes of an I/O error.
var (
	ErrNoPath       = errors.New("no accessible path")
	ErrBeyondParity = errors.New("more hosts are down than parity covers")
	ErrDataLost     = errors.New("disks were written off that held the only copy of its data")
	ErrNoVolume     = errors.New("no such volume")
)

// PathState says what a host that connected this path to the subsystem would see.
func (b *Backend) PathState(nqn string, path Path) PathState {
	b.mu.Lock()
	defer b.unlock()
	if s := b.subsystems[nqn]; s != nil {
		return s.pathState(path)
	}
	return PathDead
}

// Paths returns what the connect route would now list for a volume, primary first.
func (b *Backend) Paths(volumeID string) (nqn string, paths []Path, err error) {
	b.mu.Lock()
	defer b.unlock()
	v := b.volumes[volumeID]
	if v == nil {
		return "", nil, fmt.Errorf("volume %s: %w", volumeID, ErrNoVolume)
	}
	return v.subsystem.nqn, v.subsystem.pathsOn(v.subsystem.node), nil
}

// Changed returns a channel that is closed when the state of an existing subsystem's paths may
// have changed. Take it before reading the states, and take a new one each time.
func (b *Backend) Changed() <-chan struct{} {
	b.mu.Lock()
	defer b.unlock()
	return b.changed
}

func (s *subsystem) pathState(path Path) PathState {
	if s.destroyed {
		return PathDead
	}
	if n := s.listener(s.node, path); n != nil {
		// The control plane does not promote a suspended standby when the primary fails.
		if n.is(nodeSuspended) && !s.node.serving {
			return PathInaccessible
		}
		return PathAccessible
	}
	if m := s.activeMigration(); m != nil && m.targetBuilt && s.listener(m.target, path) != nil {
		return PathInaccessible
	}
	return PathDead
}

// listener returns the running node that answers at the path for the primary's store, or nil.
func (s *subsystem) listener(primary *node, path Path) *node {
	if path.Port != primary.storePort() {
		return nil
	}
	return find(s.replicasOn(primary), func(n *node) bool { return n.ip == path.IP && n.serving })
}

// judgeDataPlane counts a host as down until its nodes are back in sync, and a removed node's host
// until its data is rebuilt.
func (b *Backend) judgeDataPlane() {
	b.stats.HostsDown = 0
	for _, c := range b.clusters {
		if c.activated {
			c.outage = c.survey(func(n *node) bool { return !n.serving || n.absence != nil })
			b.stats.HostsDown = max(b.stats.HostsDown, len(c.outage.hosts))
		}
	}
	b.stats.MaxHostsDown = max(b.stats.MaxHostsDown, b.stats.HostsDown)
}

// obstacle says why an I/O would fail now. A volume that nobody has mounted may use any path.
func (v *volume) obstacle(connected []Path, mounted bool) error {
	s, c := v.subsystem, v.pool.cluster
	if !mounted {
		connected = s.pathsOn(s.node)
	}
	switch {
	case v.status != statusOnline:
		return ErrNoVolume
	case c.lostVolumes[v.id]:
		return ErrDataLost
	case !slices.ContainsFunc(connected, func(path Path) bool { return s.pathState(path) == PathAccessible }):
		return ErrNoPath
	case !c.outage.dataSurvives(v.data, min(v.parity, c.Parity)):
		return ErrBeyondParity
	}
	return nil
}
