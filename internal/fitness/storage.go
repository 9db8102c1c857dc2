package fitness

import (
	"fmt"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// A backend that takes slowReply for one record gets a warning. From tooSlowReply on, a reading is old before it is complete.
	slowReply    = 500 * time.Millisecond
	tooSlowReply = 2 * time.Second
	// nearlyFull is the percentage of a node's space from which it gets a warning.
	nearlyFull = 80
)

// ControlPlaneRemedy is for a backend that fails, lags or lies.
func ControlPlaneRemedy(namespace string) string {
	return fmt.Sprintf("mend simplyblock's control plane; begin with: kubectl -n %s get controlplanes,pods", namespace)
}

// Backend judges the control plane's answers, and what it says of the cluster as a whole.
func Backend(cluster *v1alpha1.StorageCluster, state *storage.State) (findings []v1alpha1.Finding) {
	const area, slow = v1alpha1.AreaBackend, "the backend is slow: it takes %s or more to answer one request"
	remedy := ControlPlaneRemedy(cluster.Namespace)
	switch {
	case state.ReplyTime >= tooSlowReply:
		findings = append(findings, Error(area, cluster.Name, fmt.Sprintf(slow, tooSlowReply), remedy))
	case state.ReplyTime >= slowReply:
		findings = append(findings, Warning(area, cluster.Name, fmt.Sprintf(slow, slowReply), remedy))
	}
	explained := slices.ContainsFunc(state.Members(), func(n storage.Node) bool { return !n.Serving() || n.FailedDeviceCount() > 0 })
	switch {
	case state.ClusterUnreadable:
		findings = append(findings, Error(area, cluster.Name, "the backend refuses to report the cluster's state, as during a node removal",
			"wait for the removal, if one runs; otherwise "+remedy))
	case !state.Cluster.Whole() && (state.Cluster.Status != storage.ClusterDegraded || !explained):
		findings = append(findings, Error(area, cluster.Name, fmt.Sprintf("the cluster is %s, not active", state.Cluster.Status),
			describe("StorageCluster", cluster.Namespace, cluster.Name)))
	}
	if len(state.Vanished) > 0 {
		findings = append(findings, Error(area, cluster.Name, "the backend knows no volume for the bound PVs "+prose.List(state.Vanished),
			"restore them from a backup, or delete them if they are meant to be gone; see: kubectl describe pv "+state.Vanished[0]))
	}
	return findings
}

// Member is a storage node with what Kubernetes and the ledger know of it.
type Member struct {
	storage.Node
	// Name is the one that the plugin takes.
	Name, Worker string
	// Drained means that its worker's drain has stopped it.
	Drained   bool
	Resyncing bool
}

// Node judges one storage node and its disks.
func Node(m Member, state *storage.State) []v1alpha1.Finding {
	findings := disks(m)
	if cause, remedy := nodeTrouble(m, state, len(Errors(findings)) > 0); cause != "" {
		findings = append(findings, Error(v1alpha1.AreaNodes, m.Name, "the node on "+m.Name+" "+cause, remedy))
	}
	return findings
}

// nodeTrouble leaves out what a failed disk explains.
func nodeTrouble(m Member, state *storage.State, badDisks bool) (cause, remedy string) {
	why := "kubectl ballast why node/" + m.Name
	switch {
	case m.Drained && !m.Serving():
		return fmt.Sprintf("is %s for its worker's maintenance", m.Status),
			"when that is over, uncordon the worker, and: kubectl ballast maintenance end " + m.Worker
	case m.WorkerDown && !m.Serving():
		return fmt.Sprintf("is %s, since its worker is down", m.Status), "bring the worker back; then see: " + why
	case m.Status == storage.NodeSuspended:
		return "is suspended, so it takes over no volume", "kubectl ballast node resume " + m.Name
	case m.InTransition() || m.Status == storage.NodeInCreation:
		return fmt.Sprintf("is %s", m.Status), "wait for it; see: " + why
	case !m.Serving():
		return fmt.Sprintf("is %s", m.Status), "kubectl ballast node restart " + m.Name
	case badDisks:
		return "", ""
	case !m.Healthy:
		return "is unhealthy: " + safety.NotInSyncReason(m.Node, state), why
	case m.Resyncing:
		return "has been away, and is not yet back in sync", "wait for it; see: " + why
	}
	return "", ""
}

func disks(m Member) (findings []v1alpha1.Finding) {
	const area = v1alpha1.AreaDisks
	add := func(remedy, format string, args ...any) {
		findings = append(findings, Error(area, m.Name, m.Name+" "+fmt.Sprintf(format, args...), remedy))
	}
	failed, list := m.FailedDevices(), "kubectl ballast devices "+m.Name
	plural := "s"
	if len(failed) == 1 {
		plural = ""
	}
	switch {
	case m.MustRelocate():
		add("kubectl ballast node migrate "+m.Name+" --to WORKER", "has lost the disks of its journal, or has come back with blank ones")
	case len(m.RemovedDevices()) > 0:
		add(fmt.Sprintf("put a new disk in, and: kubectl ballast node replace-device %[1]s; or do without: "+
			"kubectl ballast node remove-device %[1]s", m.Name), "has %d failed disk%s: %s", len(failed), plural, prose.Names(failed))
	case len(failed) > 0:
		add(
			"wait until the data is rebuilt or the disk is back; see: "+list,
			"has %d failed disk%s: %s",
			len(failed),
			plural,
			prose.Names(failed),
		)
	case len(m.PhantomDevices()) > 0:
		add("kubectl ballast node restart "+m.Name, "lists disks as working that are gone or do not answer: %s", prose.Names(m.PhantomDevices()))
	case m.DevicesUnreadable && m.Serving():
		add(list, "has disks that the backend does not list")
	}
	full := slices.DeleteFunc(slices.Clone(m.Devices), func(d storage.Device) bool { return !d.Working() || d.Status == storage.DeviceOnline })
	const makeRoom = "delete volumes or snapshots, or add a node; see: "
	if len(full) > 0 {
		add(makeRoom+list, "has disks that take no more writes: %s", prose.Names(full))
	} else if space := m.Capacity; space.Total > 0 && space.Used*100 >= space.Total*nearlyFull {
		findings = append(findings, Warning(area, m.Name, fmt.Sprintf("%s is %d%% full or more", m.Name, nearlyFull), makeRoom+list))
	}
	return findings
}

// Paths names the volumes whose consumers would be cut off by the loss of one more node. It leaves out those without a standby by design.
func Paths(state *storage.State, standing safety.Standing) (findings []v1alpha1.Finding) {
	var cutOff, single []storage.Volume
	for _, volume := range state.Volumes {
		switch paths := standing.Paths(volume); {
		case volume.Deleting || !volume.Ready:
		case paths == 0:
			cutOff = append(cutOff, volume)
		case paths == 1 && volume.HA:
			single = append(single, volume)
		}
	}
	const remedy = "bring their nodes back, and wait until Ballast has connected the paths; see: kubectl ballast volumes"
	if len(cutOff) > 0 {
		findings = append(findings, Error(v1alpha1.AreaPaths, "volumes", "no path is known to lead to "+prose.Names(cutOff), remedy))
	}
	if len(single) > 0 {
		findings = append(findings, Error(v1alpha1.AreaPaths, "volumes", "only one path is known to lead to "+prose.Names(single), remedy))
	}
	return findings
}
