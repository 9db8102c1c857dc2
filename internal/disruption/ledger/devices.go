package ledger

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
)

// devicesOut returns the disks that have failed while their node served, and have neither come back nor been written off.
//
// A node that is charged for an outage needs no such record, since its charge lasts until its disks are back and in sync.
func devicesOut(last v1alpha1.Budget, state *storage.State) []v1alpha1.DeviceOut {
	mayReturn := func(d storage.Device) bool {
		return d.Status == storage.DeviceUnavailable || d.Status == storage.DeviceRemoved
	}
	var out []v1alpha1.DeviceOut
	for _, old := range last.DevicesOut {
		node, _ := state.Node(old.Node)
		if device := node.Device(old.Device); node.DevicesUnreadable || mayReturn(device) || device.Working() && !node.Serving() {
			out = append(out, old)
		}
	}
	if stoppingIdle(last) {
		return out // Nothing writes, and a read can show a stopped node's disks as out before the node itself.
	}
	for _, node := range state.Nodes {
		if charge, known := chargeOf(last.Charges, node.ID); !node.Serving() || known && !charge.Resumed {
			continue
		}
		for _, device := range node.Devices {
			if mayReturn(device) && !slices.ContainsFunc(out, func(d v1alpha1.DeviceOut) bool { return d.Device == device.ID }) {
				out = append(out, v1alpha1.DeviceOut{Node: node.ID, Device: device.ID, Since: readTime(state)})
			}
		}
	}
	return out
}

// chargeReturned returns the ledger's charges, with one for each serving node whose failed disk works again. It dates from the failure.
func chargeReturned(last v1alpha1.Budget, state *storage.State) []v1alpha1.Charge {
	charges := slices.Clone(last.Charges)
	for _, out := range last.DevicesOut {
		if node, _ := state.Node(out.Node); !node.Serving() || !node.Device(out.Device).Working() {
			continue
		}
		i := slices.IndexFunc(charges, func(c v1alpha1.Charge) bool { return c.Node == out.Node })
		if i < 0 {
			i, charges = len(charges), append(charges, v1alpha1.Charge{Node: out.Node, Resyncing: true, Since: &out.Since})
		}
		if charges[i].Resumed || out.Since.Before(charges[i].Since) {
			charges[i].Since, charges[i].Resumed, charges[i].Idle = &out.Since, false, false
		}
	}
	return charges
}

// independent reports whether a charged node needs nothing from what has failed. Either it was only resumed, or disks had failed well
// before that left the parity no room for it, so that its outage would have stopped all writes. All nodes must serve for that, since one
// that is down may have had its share of the resync cancelled.
func independent(charge v1alpha1.Charge, out []v1alpha1.DeviceOut, state *storage.State, sync safety.Sync) bool {
	if node, _ := state.Node(charge.Node); charge.Resumed && !outSince(charge, node, state) {
		return true
	}
	mayBeNeeded := func(device storage.Device) bool {
		return !slices.ContainsFunc(out, func(d v1alpha1.DeviceOut) bool {
			return d.Device == device.ID && !sync.MissedWrites(timeOf(charge.Since), d.Since.Time)
		})
	}
	inDoubt := func(member storage.Node) bool {
		return !member.Serving() || member.WorkerDown || member.DevicesUnreadable || member.HasSilentDevice() ||
			slices.ContainsFunc(member.FailedDevices(), mayBeNeeded)
	}
	return !charge.Resumed && len(out) > 0 && !slices.ContainsFunc(state.Members(), inDoubt) && safety.Indispensable(state, charge.Node)
}

// readTime is when the state was read, at the precision that a status keeps.
func readTime(state *storage.State) metav1.MicroTime {
	return metav1.NewMicroTime(state.ReadAt.Truncate(time.Microsecond))
}
