// Package kernel holds a worker's NVMe paths as Linux would, and shows them in a sysfs tree.
package kernel

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// driverLossTimeout is the ctrl_loss_tmo with which the CSI driver connects.
const driverLossTimeout = time.Minute

// Fabric tells what is at the far end of a path.
type Fabric interface {
	PathState(nqn string, path backend.Path) backend.PathState
	Latency(nqn string) backend.Latency
}

// Identity is the name under which a host connects.
type Identity struct{ NQN, ID string }

// Mount is one pod's use of one volume.
type Mount struct {
	Pod, VolumeID    string
	NQN, NamespaceID string
}

// Kernel is one worker's NVMe driver. It is safe for concurrent use.
type Kernel struct {
	fabric   Fabric
	identity Identity
	tree     *tree

	mu          sync.Mutex
	mounts      []Mount
	controllers []*controller
	// next numbers the controllers and subsystems.
	next int
	// speedUp divides the time for which a dead path is kept.
	speedUp int
	// cutOff are the addresses that the network does not reach.
	cutOff []string
}

type subsystem struct {
	number           int
	nqn, namespaceID string
}

type controller struct {
	number    int
	subsystem subsystem
	path      backend.Path
	transport string
	identity  Identity
	state     backend.PathState
	latency   backend.Latency
	// lossTimeout is how long the kernel tries to reconnect, from deadSince on. Below zero it never gives up.
	lossTimeout time.Duration
	deadSince   time.Time
}

// New creates root/sys and root/dev.
func New(root string, identity Identity, fabric Fabric) (*Kernel, error) {
	tree, err := newTree(root)
	if err != nil {
		return nil, fmt.Errorf("create a worker's /sys and /dev: %w", err)
	}
	return &Kernel{fabric: fabric, identity: identity, tree: tree, speedUp: 1}, nil
}

// Close releases nvme-fabrics.
func (k *Kernel) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tree.close()
}

// SpeedUpLoss makes dead paths expire that many times sooner than in Linux.
func (k *Kernel) SpeedUpLoss(factor int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.speedUp = max(factor, 1)
}

// CutOff breaks the network to these addresses, and mends it to all others.
func (k *Kernel) CutOff(ips ...string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.cutOff = ips
}

func (k *Kernel) pathState(nqn string, path backend.Path) backend.PathState {
	if slices.Contains(k.cutOff, path.IP) {
		return backend.PathDead
	}
	return k.fabric.PathState(nqn, path)
}

// Reconnecting reports whether a path is dead, so that a later Sync may remove it.
func (k *Kernel) Reconnecting() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.ContainsFunc(k.controllers, func(ctrl *controller) bool { return ctrl.state == backend.PathDead })
}

// Mount connects a volume as the CSI driver does: not at all if the host has any path to its
// subsystem, and else those of the given paths that answer. One must be serving.
func (k *Kernel) Mount(m Mount, paths []backend.Path) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if held := k.pathsTo(m.NQN); len(held) > 0 {
		paths = held
	}
	serving := func(path backend.Path) bool { return k.pathState(m.NQN, path) == backend.PathAccessible }
	if !k.mounted(m.VolumeID) && !slices.ContainsFunc(paths, serving) {
		return fmt.Errorf("no path to volume %s is serving", m.VolumeID)
	}
	for _, path := range paths {
		if k.pathState(m.NQN, path) == backend.PathDead {
			continue
		}
		if err := k.connect(controller{
			subsystem: subsystem{nqn: m.NQN, namespaceID: m.NamespaceID}, path: path, transport: "tcp",
			identity: k.identity, lossTimeout: driverLossTimeout,
		}); err != nil {
			return err
		}
	}
	k.mounts = append(k.mounts, m)
	return nil
}

// Unmount ends a pod's mounts, and disconnects the subsystems that no other pod uses.
func (k *Kernel) Unmount(pod string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	usedBefore := slices.Clone(k.mounts)
	k.mounts = slices.DeleteFunc(k.mounts, func(m Mount) bool { return m.Pod == pod })
	return k.disconnect(func(ctrl *controller) bool {
		uses := func(m Mount) bool { return m.NQN == ctrl.subsystem.nqn }
		return slices.ContainsFunc(usedBefore, uses) && !slices.ContainsFunc(k.mounts, uses)
	})
}

// Crash forgets everything, as a loss of power would.
func (k *Kernel) Crash() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.mounts = nil
	_, err := k.tree.takeConnects()
	return errors.Join(err, k.disconnect(func(*controller) bool { return true }))
}

// Paths returns the connected paths that reach a volume, and whether a pod here has it mounted.
func (k *Kernel) Paths(volumeID string) (paths []backend.Path, mounted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.mounts, func(m Mount) bool { return m.VolumeID == volumeID })
	if i < 0 {
		return nil, false
	}
	return slices.DeleteFunc(k.pathsTo(k.mounts[i].NQN), func(path backend.Path) bool { return slices.Contains(k.cutOff, path.IP) }), true
}

func (k *Kernel) pathsTo(nqn string) (paths []backend.Path) {
	for _, ctrl := range k.controllers {
		if ctrl.subsystem.nqn == nqn {
			paths = append(paths, ctrl.path)
		}
	}
	return paths
}

// Sync carries out what was written to delete_controller and nvme-fabrics, removes the paths that
// have been dead for too long, and brings the states in the tree up to date.
func (k *Kernel) Sync() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := errors.Join(k.disconnect(k.tree.deletionAsked), k.disconnect(k.expired))
	connects, readErr := k.tree.takeConnects()
	for _, options := range connects {
		err = errors.Join(err, k.connectByOptions(options))
	}
	for _, ctrl := range k.controllers {
		if state := k.pathState(ctrl.subsystem.nqn, ctrl.path); state != ctrl.state {
			ctrl.state, ctrl.deadSince = state, time.Now()
			err = errors.Join(err, k.tree.showState(ctrl))
		}
		err = errors.Join(err, k.showDevice(ctrl))
	}
	return errors.Join(err, readErr)
}

func (k *Kernel) expired(ctrl *controller) bool {
	return ctrl.state == backend.PathDead && ctrl.lossTimeout >= 0 &&
		time.Since(ctrl.deadSince) >= ctrl.lossTimeout/time.Duration(k.speedUp)
}

func (k *Kernel) mounted(volumeID string) bool {
	return slices.ContainsFunc(k.mounts, func(m Mount) bool { return m.VolumeID == volumeID })
}

func (k *Kernel) connectByOptions(options string) error {
	ctrl, err := parseConnect(options)
	if err != nil {
		return err
	}
	if k.pathState(ctrl.subsystem.nqn, ctrl.path) == backend.PathDead {
		return fmt.Errorf("connect to %s:%d: connection refused", ctrl.path.IP, ctrl.path.Port)
	}
	return k.connect(ctrl)
}

// connect adds a controller, unless its path has one.
func (k *Kernel) connect(ctrl controller) error {
	ctrl.number, ctrl.subsystem.number = k.next, k.next
	for _, other := range k.controllers {
		if other.subsystem.nqn != ctrl.subsystem.nqn {
			continue
		}
		if other.path == ctrl.path {
			return nil
		}
		ctrl.subsystem = other.subsystem
	}
	k.next++
	ctrl.state, ctrl.deadSince = k.pathState(ctrl.subsystem.nqn, ctrl.path), time.Now()
	k.controllers = append(k.controllers, &ctrl)
	return k.tree.add(&ctrl)
}

func (k *Kernel) disconnect(pick func(*controller) bool) error {
	var err error
	for i, ctrl := range slices.Backward(k.controllers) {
		if !pick(ctrl) {
			continue
		}
		k.controllers = slices.Delete(k.controllers, i, i+1)
		last := !slices.ContainsFunc(k.controllers, func(other *controller) bool { return other.subsystem == ctrl.subsystem })
		err = errors.Join(err, k.tree.remove(ctrl, last))
	}
	return err
}
