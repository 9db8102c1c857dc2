package nodeops

import (
	"context"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/operation/nodepower"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// deviceChange is an operation with action remove-device or replace-device. Both have the data of failed disks rebuilt. The second then
// restarts the node, since the backend looks for new disks only at a start.
type deviceChange struct{ *nodeOperation }

func (d deviceChange) action() operation.Action {
	return operation.Action{
		Steps: operation.Steps{
			kinds.TakingOut:       d.takeOut,
			kinds.WritingOff:      d.writeOff,
			kinds.Rebuilding:      d.awaitRebuild,
			kinds.Stopping:        d.unlessReplaced(d.stopForNewDevice),
			kinds.RefreshingAgent: d.unlessReplaced(d.refreshAgent),
			kinds.Starting:        d.unlessReplaced(d.startWithNewDevice),
			kinds.Adopting:        d.adopt,
			kinds.Resyncing:       d.awaitWhole,

			kinds.StartingAgain: d.seq.IfDisrupted(d.startAgain),
		},
		Check: d.yieldToRecovery,
		Succeeded: func() string {
			switch {
			case d.replaces():
				return "the new disk is in service, and the node's data is whole"
			case d.record().WrittenOff:
				return "the disk's data has been rebuilt on the others, so it may be pulled"
			}
			return "the node has no failed disk, and its data is whole"
		},
	}
}

func (d deviceChange) replaces() bool { return d.op.Spec.Action == v1alpha1.ActionReplaceDevice }

// record is nil until the first step has looked at the disks.
func (d deviceChange) record() *v1alpha1.DeviceChange { return d.op.Status.DeviceChange }

// yieldToRecovery fails if the node is out although this operation has not stopped it. A rebuild would wait for the node, and its
// restart, resumption or relocation for this operation's lock.
func (d deviceChange) yieldToRecovery(ctx context.Context) error {
	restarting := len(d.op.Status.Disrupted) > 0 && d.op.Status.Step != kinds.Adopting && d.op.Status.Step != kinds.Resyncing
	out := func(n storage.Node) bool { return n.Away() && !n.InTransition() || n.Status == storage.NodeRemoved }
	if _, node, listed := d.cached(ctx); restarting || listed && !out(node) {
		return nil
	}
	_, node, err := d.read(ctx, observer.Nodes)
	if err != nil || !out(node) {
		return err
	}
	d.op.Status.Disrupted = nil // This operation has started the node again, so it has nothing to undo.
	return status.Failed("%s is %s; bring it online, or relocate it, and create this request again", node, node.Status)
}

// takeOut removes the disk that spec.device names. One that still works needs a grant, since its host then counts as out.
func (d deviceChange) takeOut(ctx context.Context) error {
	state, node, err := d.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	d.seq.Await(observer.Nodes)
	if node.InTransition() {
		return status.Progressing("%s is %s", node, node.Status)
	}
	device, err := namedDevice(node, d.op.Spec.Device)
	if err != nil {
		return err
	}
	if err := d.keepsJournal(node, device); err != nil {
		return err
	}
	if remedy := safety.PhantomRemedy(node); remedy != "" && (device.ID == "" || slices.Contains(node.PhantomDevices(), device)) {
		return status.Failed("%s", remedy)
	}
	d.op.Status.DeviceChange = &v1alpha1.DeviceChange{UUID: device.ID, Kept: node.OnlineDevices}
	if !device.Working() && device.Status != storage.DeviceUnavailable {
		d.seq.Release() // The budget now counts the missing device by observation.
		return nil
	}
	const request = "request to remove the device"
	if d.env.Timing.UntilDue(d.op.Status.Call) > 0 {
		return d.seq.Pending(request)
	}
	if device.Working() {
		if err := d.awaitGrant(ctx, state, device); err != nil {
			return err
		}
	}
	return d.seq.Call(ctx, request, func(ctx context.Context) error {
		return d.backend.RemoveDevice(ctx, d.op.Status.ClusterUUID, node.ID, device.ID)
	})
}

// keepsJournal refuses a change after which the node would run without its journal, which the backend would call healthy.
func (d deviceChange) keepsJournal(node storage.Node, device storage.Device) error {
	_, left := node.JournalDisks()
	ownDisk := slices.ContainsFunc(node.Devices, func(other storage.Device) bool { return other.Status == storage.DeviceJournal })
	switch {
	case node.MustRelocate() || left == 1 && device.SharesJournal && device.Working():
		return status.Failed("%s would be left with no disk of its journal, which the backend makes anew only on another worker; "+
			"relocate it with action migrate", node)
	case ownDisk && device.Working() && !d.replaces():
		return status.Failed("the backend takes the journal of %s out with any disk, until the node restarts; use action replace-device", node)
	}
	return nil
}

// namedDevice returns the zero Device for the empty name.
func namedDevice(node storage.Node, name string) (storage.Device, error) {
	if name = strings.TrimSpace(name); name == "" {
		return storage.Device{}, nil
	}
	if node.DevicesUnreadable {
		return storage.Device{}, status.Blocked("waiting for the node's disks", "the backend does not list them, as while a new one is not "+
			"in service; run replace-device without naming a disk first")
	}
	// A disk that was replaced stays listed, with the address of its successor. So the last match counts.
	for _, device := range slices.Backward(node.Devices) {
		names := []string{device.ID, device.Serial, device.PCIeAddress, strings.TrimPrefix(device.PCIeAddress, "0000:")}
		switch {
		case !slices.ContainsFunc(names, func(known string) bool { return strings.EqualFold(known, name) }):
		case device.Status == storage.DeviceJournal:
			return device, status.Failed("spec.device: %s holds the node's journal, which only a relocation makes anew; use action migrate", device)
		default:
			return device, nil
		}
	}
	return storage.Device{}, status.Failed("spec.device: %s has no disk %q; take a UUID, serial number or address from "+
		"`kubectl ballast devices -o wide`", node, name)
}

func (d deviceChange) awaitGrant(ctx context.Context, state *storage.State, device storage.Device) error {
	if cause := safety.NoRoomToRebuild(state, []storage.Device{device}); cause != "" {
		d.seq.Release()
		return status.Blocked("cannot take the disk out", cause+"; add capacity first")
	}
	if answer := d.seq.Request(v1alpha1.IntentStop, d.nodes(), false); !answer.Turn {
		return disruption.Waiting(answer.Blockers...)
	}
	fresh, err := d.seq.Fresh(ctx)
	if err != nil {
		return err
	}
	if cause := safety.NoRoomToRebuild(fresh.State, []storage.Device{device}); cause != "" {
		d.seq.Release()
		return status.Blocked("cannot take the disk out", cause+"; add capacity first")
	}
	return d.seq.Confirm(ctx, fresh)
}

// writeOff starts the rebuild at once, since the cluster is short of a parity until it ends. Only where the other disks have no room
// does it wait for the new one.
func (d deviceChange) writeOff(ctx context.Context) error {
	state, node, err := d.read(ctx, observer.Devices)
	if err != nil || !awaitsPromotion(node) {
		return err
	}
	if cause := safety.NoRoomToRebuild(state, node.RemovedDevices()); cause != "" && !node.HasNewDevice() {
		if d.replaces() {
			return nil
		}
		return status.Failed("the disk's data cannot be rebuilt: %s; put a new disk in, and use action replace-device", cause)
	}
	return d.promote(ctx, node)
}

// promote has the backend take the node's new disks into service and write its failed ones off. It answers the same whether or not it
// did, as during a volume migration, so the callers go by the devices.
func (d deviceChange) promote(ctx context.Context, node storage.Node) error {
	const request = "request to rebuild and take in disks"
	d.seq.Await(observer.Nodes)
	if d.env.Timing.UntilDue(d.op.Status.Call) > 0 {
		return d.seq.Pending(request)
	}
	fresh, err := d.seq.Fresh(ctx)
	if err != nil {
		return err
	}
	var blockers []string
	if now := d.nodeIn(fresh.State); !topology.OnlyRetiredMissing(d.node, now) {
		if blockers, err = d.writeOffBlockers(ctx, fresh, nil, topology.DeviceLostAt(d.node, now)); err != nil {
			return err
		}
	}
	if blockers = append(blockers, safety.MigrationBlockers(fresh.State)...); len(blockers) > 0 {
		return status.Blocked("cannot give up the disk", blockers...)
	}
	d.record().WrittenOff = true
	d.record().Adopted = d.record().Adopted || node.HasNewDevice()
	return nodepower.BeginRebuild(ctx, d.seq, request, func(ctx context.Context) error {
		return d.backend.PromoteNode(ctx, d.op.Status.ClusterUUID, node.ID)
	})
}

func (d deviceChange) awaitRebuild(ctx context.Context) error {
	state, node, err := d.read(ctx, observer.Nodes)
	if err != nil {
		return err
	}
	d.seq.Await(observer.Nodes)
	if node.DevicesUnreadable {
		return status.Progressing("waiting until the backend lists the node's disks")
	}
	if slices.ContainsFunc(node.Devices, func(device storage.Device) bool { return device.Status == storage.DeviceFailed }) {
		return status.Progressing("the backend is rebuilding the disk's data; %s", safety.RebuildRemedy(state))
	}
	if lost := node.FailedDevices(); len(lost) > 0 && !d.replaces() {
		return status.Failed("device %s is out of service but not written off; create this request again, and name it", prose.Names(lost))
	}
	return nil
}
