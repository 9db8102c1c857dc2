// Package kernel holds a worker's NVMe paths as Linux would, and shows them in a sysfs tree.
package kernel

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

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
}

// New creates root/sys and root/dev.
func New(root string, identity Identity, fabric Fabric) (*Kernel, error) {
	tree, err := newTree(root)
	if err != nil {
		return nil, fmt.Errorf("create a worker's /sys and /dev: %w", err)
	}
	return &Kernel{fabric: fabric, identity: identity, tree: tree}, nil
}

// Close releases nvme-fabrics.
func (k *Kernel) Close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.tree.close()
}

// Mount connects a volume's paths, unless another pod here has done so. Paths that are down keep
// trying, as the CSI driver has them do, but one must be serving.
func (k *Kernel) Mount(m Mount, paths []backend.Path) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.mounted(m.VolumeID) {
		serving := func(path backend.Path) bool { return k.fabric.PathState(m.NQN, path) == backend.PathAccessible }
		if !slices.ContainsFunc(paths, serving) {
			return fmt.Errorf("no path to volume %s is serving", m.VolumeID)
		}
		for _, path := range paths {
			ctrl := controller{subsystem: subsystem{nqn: m.NQN, namespaceID: m.NamespaceID}, path: path, transport: "tcp", identity: k.identity}
			if err := k.connect(ctrl); err != nil {
				return err
			}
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

// Paths returns the paths connected for a volume, and whether a pod here has it mounted.
func (k *Kernel) Paths(volumeID string) (paths []backend.Path, mounted bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	i := slices.IndexFunc(k.mounts, func(m Mount) bool { return m.VolumeID == volumeID })
	if i < 0 {
		return nil, false
	}
	for _, ctrl := range k.controllers {
		if ctrl.subsystem.nqn == k.mounts[i].NQN {
			paths = append(paths, ctrl.path)
		}
	}
	return paths, true
}

// Sync carries out what was written to delete_controller and nvme-fabrics, and brings the states in
// the tree up to date.
func (k *Kernel) Sync() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	err := k.disconnect(k.tree.deletionAsked)
	connects, readErr := k.tree.takeConnects()
	for _, options := range connects {
		err = errors.Join(err, k.connectByOptions(options))
	}
	for _, ctrl := range k.controllers {
		if state := k.fabric.PathState(ctrl.subsystem.nqn, ctrl.path); state != ctrl.state {
			ctrl.state = state
			err = errors.Join(err, k.tree.showState(ctrl))
		}
		err = errors.Join(err, k.showDevice(ctrl))
	}
	return errors.Join(err, readErr)
}

func (k *Kernel) mounted(volumeID string) bool {
	return slices.ContainsFunc(k.mounts, func(m Mount) bool { return m.VolumeID == volumeID })
}

func (k *Kernel) connectByOptions(options string) error {
	ctrl, err := parseConnect(options)
	if err != nil {
		return err
	}
	if k.fabric.PathState(ctrl.subsystem.nqn, ctrl.path) == backend.PathDead {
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
	ctrl.state = k.fabric.PathState(ctrl.subsystem.nqn, ctrl.path)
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
