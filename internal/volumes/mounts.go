package volumes

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Mount is one pod's use of one volume.
type Mount struct {
	Consumer

	Volume storage.Volume
	// Session is what SessionOf says of the worker.
	Session string
}

// SessionOf returns an ID for the period in which a worker has been up and Ready, or "" if it is not Ready. A check of
// paths is valid for one session only: paths are lost in a reboot, and may expire while a worker is cut off.
func SessionOf(worker *corev1.Node) string {
	for _, condition := range worker.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return digest(fmt.Sprint(worker.Status.NodeInfo.BootID, "/", condition.LastTransitionTime.Unix()))
		}
	}
	return ""
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:4])
}

// Reachable reports whether a Job can run on the mount's worker.
func (m Mount) Reachable() bool { return m.Session != "" }

// Fingerprint is the short form in which a check of this mount is recorded.
func (m Mount) Fingerprint() string { return digest(string(m.UID)+"/"+m.Volume.ID) + "." + m.Session }

// Among returns the recorded fingerprint that matches this mount. A worker that is not Ready matches any session: it
// may still do I/O, so it keeps its last check until it is back.
func (m Mount) Among(fingerprints []string) (string, bool) {
	own := m.Fingerprint()
	i := slices.IndexFunc(fingerprints, func(recorded string) bool { return strings.HasPrefix(recorded, own) })
	if i < 0 {
		return "", false
	}
	return fingerprints[i], true
}

// In reports whether one of the fingerprints matches this mount.
func (m Mount) In(fingerprints []string) bool {
	_, found := m.Among(fingerprints)
	return found
}

// MountInventory holds the mounts of one cluster's volumes.
type MountInventory struct {
	// ByNode is keyed by the UUID of the volume's own node.
	ByNode map[string][]Mount
	// Incomplete means that a pod uses a volume that the cluster state does not list.
	Incomplete bool
}

// ReadMounts finds the mounts in the cache. It leaves out the volumes that no node serves, which have no
// path to check.
func ReadMounts(ctx context.Context, cache client.Reader, cluster string, state *storage.State) (MountInventory, error) {
	inventory := MountInventory{ByNode: map[string][]Mount{}}
	consumers, err := AttachedConsumers(ctx, cache)
	if err != nil || len(consumers) == 0 {
		return inventory, err
	}
	var pvs corev1.PersistentVolumeList
	if err := cache.List(ctx, &pvs, client.UnsafeDisableDeepCopy); err != nil {
		return inventory, fmt.Errorf("listing PVs: %w", err)
	}
	sessions, err := workerSessions(ctx, cache)
	if err != nil {
		return inventory, err
	}
	volumes := make(map[string]*storage.Volume, len(state.Volumes))
	for i := range state.Volumes {
		volumes[state.Volumes[i].ID] = &state.Volumes[i]
	}
	for i := range pvs.Items {
		pvc := pvs.Items[i].Spec.ClaimRef
		handle, err := HandleOf(&pvs.Items[i])
		if pvc == nil || err != nil || handle.ClusterID != cluster || isReleased(&pvs.Items[i]) {
			continue
		}
		for _, consumer := range consumers[client.ObjectKey{Namespace: pvc.Namespace, Name: pvc.Name}] {
			switch volume := volumes[handle.VolumeID]; {
			case volume == nil:
				inventory.Incomplete = true
			case volume.Ready && len(state.Servers(*volume)) > 0:
				mount := Mount{Consumer: consumer, Volume: *volume, Session: sessions[consumer.Worker]}
				inventory.ByNode[volume.NodeID] = append(inventory.ByNode[volume.NodeID], mount)
			}
		}
	}
	return inventory, nil
}

// AwaitedMounts returns the mounts of the given volumes that pods on Ready workers are waiting for.
func AwaitedMounts(ctx context.Context, cache client.Reader, vols []storage.Volume) ([]Mount, error) {
	if len(vols) == 0 {
		return nil, nil
	}
	sessions, err := workerSessions(ctx, cache)
	if err != nil {
		return nil, err
	}
	var mounts []Mount
	for _, volume := range vols {
		pvs, err := PVs(ctx, cache, volume.ID)
		if err != nil {
			return nil, err
		}
		var pvcs []client.ObjectKey
		for i := range pvs {
			if pvc := pvs[i].Spec.ClaimRef; pvc != nil && !isReleased(&pvs[i]) {
				pvcs = append(pvcs, client.ObjectKey{Namespace: pvc.Namespace, Name: pvc.Name})
			}
		}
		consumers, err := CachedConsumers(ctx, cache, pvcs)
		if err != nil {
			return nil, err
		}
		for _, consumer := range consumers {
			if mount := (Mount{Consumer: consumer, Volume: volume, Session: sessions[consumer.Worker]}); !mount.Attached && mount.Reachable() {
				mounts = append(mounts, mount)
			}
		}
	}
	return mounts, nil
}

// isReleased reports whether a PV's PVC has been deleted. The PV still names it, and a new PVC may have the same name.
func isReleased(pv *corev1.PersistentVolume) bool {
	return pv.Status.Phase == corev1.VolumeReleased || pv.Status.Phase == corev1.VolumeFailed
}

func workerSessions(ctx context.Context, cache client.Reader) (map[string]string, error) {
	var workers corev1.NodeList
	if err := cache.List(ctx, &workers, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing workers: %w", err)
	}
	sessions := make(map[string]string, len(workers.Items))
	for i := range workers.Items {
		sessions[workers.Items[i].Name] = SessionOf(&workers.Items[i])
	}
	return sessions, nil
}

// DropUncheckedHosts clears the hosts of each of the cluster's routes that has a mount which no Job has checked. The
// stored routes can lag behind the pods, most of all just after the operator starts. So the last check before a node
// is stopped applies this to its own copy of the cluster.
func DropUncheckedHosts(ctx context.Context, cache client.Reader, cluster *v1alpha1.StorageCluster, state *storage.State) error {
	inventory, err := ReadMounts(ctx, cache, cluster.Status.UUID, state)
	if err != nil {
		return err
	}
	routes := &cluster.Status.Budget.Routes
	for node := range state.Routes() {
		i := slices.IndexFunc(*routes, func(route v1alpha1.Route) bool { return route.Node == node })
		for _, mount := range inventory.ByNode[node] {
			if i < 0 {
				i = len(*routes)
				*routes = append(*routes, v1alpha1.Route{Node: node})
			}
			if route := &(*routes)[i]; !mount.In(route.Checked) {
				route.Hosts = nil
			}
		}
	}
	return nil
}
