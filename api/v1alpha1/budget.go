package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Intent is what a claimant wants to do to its nodes.
// +kubebuilder:validation:Enum=Stop;Start;Remove;StopCluster
type Intent string

// The intents. Start needs no grant, only a turn.
const (
	IntentStop   Intent = "Stop"
	IntentStart  Intent = "Start"
	IntentRemove Intent = "Remove"
	// IntentStopCluster is an outage on purpose. Its holder sees to it that no volume is in use.
	IntentStopCluster Intent = "StopCluster"
)

// Claim is an operation's request to the safety budget. It stands in the operation's own status,
// so it cannot outlive the operation.
type Claim struct {
	Intent Intent `json:"intent"`
	// Nodes are storage node UUIDs.
	Nodes []string `json:"nodes"`
	// Force means that the holder will set the backend's force flag. It skips no rule of the budget.
	Force bool `json:"force,omitempty"`
	// Worker is set when the nodes go down because their worker is drained.
	Worker string `json:"worker,omitempty"`
	// Override is a person's decision to go ahead in spite of the budget.
	Override *Override `json:"override,omitempty"`
	// Since orders the queue.
	Since metav1.MicroTime `json:"since"`
}

// Override lifts the budget's rules for one holder, for a short time.
type Override struct {
	Until  metav1.Time `json:"until"`
	Reason string      `json:"reason,omitempty"`
}

// OverrideRecord tells of an override that was used.
type OverrideRecord struct {
	Override `json:",inline"`

	Holder Holder      `json:"holder"`
	UsedAt metav1.Time `json:"usedAt"`
	// Waived are the blockers that it set aside.
	Waived []string `json:"waived,omitempty"`
}

// Holder identifies the object behind a claim.
type Holder struct {
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
}

// String returns kind/name.
func (h Holder) String() string { return h.Kind + "/" + h.Name }

// Budget is a cluster's disruption ledger. It is written whole, under an optimistic lock.
type Budget struct {
	// Claims are the standing requests and their answers, oldest first.
	Claims []ClaimStatus `json:"claims,omitempty"`
	// Charges are the nodes that are down, or not yet back in sync.
	Charges []Charge `json:"charges,omitempty"`
	// DevicesOut are the failed disks that may yet come back.
	DevicesOut []DeviceOut `json:"devicesOut,omitempty"`
	// Migrations are the VolumeMigrations that may use the backend now, followed by those that are next in line.
	Migrations []AdmittedMigration `json:"migrations,omitempty"`
	// QueuedMigrations is the number that wait, including those that are next in line.
	QueuedMigrations int `json:"queuedMigrations,omitempty"`
	// MigrationsPaused says why no other migration is admitted, whatever the limits allow.
	MigrationsPaused string `json:"migrationsPaused,omitempty"`
	// Realigning holds grants and migrations back while a data realignment has been requested, but
	// may not show in the backend yet.
	Realigning bool `json:"realigning,omitempty"`
	// UnknownResync is set while a rebalance lasts whose cause this budget has not seen, so that nodes may be behind without a charge.
	UnknownResync bool `json:"unknownResync,omitempty"`
	// KnownRebalance is set while a rebalance lasts or is due, whose cause is known but is no charge or migration of this ledger.
	KnownRebalance bool `json:"knownRebalance,omitempty"`
	// RebalanceCausedAt is when Ballast last knew of a cause for a rebalance. The backend may show one only some time afterwards.
	RebalanceCausedAt *metav1.MicroTime `json:"rebalanceCausedAt,omitempty"`
	// Routes list, for each node, the hosts that the users of its volumes hold paths to.
	Routes []Route `json:"routes,omitempty"`
	// Overrides are the last ten that were used.
	Overrides []OverrideRecord `json:"overrides,omitempty"`
	// Outages are the latest planned ones, by which upgrades are estimated.
	Outages []Outage `json:"outages,omitempty"`
	// ReadAt is the time of the backend reading behind the last change to this ledger.
	ReadAt *metav1.MicroTime `json:"readAt,omitempty"`
}

// ClaimStatus is the budget's answer to a claim.
type ClaimStatus struct {
	Claim `json:",inline"`

	Holder Holder `json:"holder"`
	// Granted means that the nodes are charged to the budget on the holder's behalf.
	Granted bool `json:"granted,omitempty"`
	// Overridden means that the grant rests on the override, and ends with it.
	Overridden bool `json:"overridden,omitempty"`
	// Turn means that the holder may send its call now. One claim at most has the turn.
	Turn bool `json:"turn,omitempty"`
	// Blockers name everything that the claim waits for, each with its remedy.
	Blockers []string `json:"blockers,omitempty"`
}

// Charge is a node that counts against the budget.
type Charge struct {
	Node string `json:"node"`
	// Since is when the node was first seen out.
	Since *metav1.MicroTime `json:"since,omitempty"`
	// DownSince is when the node was last seen to stop serving.
	DownSince *metav1.MicroTime `json:"downSince,omitempty"`
	// Idle means that the node went down in a cluster shutdown, in sync and with no volume in use.
	Idle bool `json:"idle,omitempty"`
	// Resumed means that the node was only suspended and resumed, and so has missed no write.
	Resumed bool `json:"resumed,omitempty"`
	// Resyncing is set once the node is up again, until its data is back in sync.
	Resyncing bool `json:"resyncing,omitempty"`
	// CalmSince is when the node first looked in sync. The charge ends a settle time later.
	CalmSince *metav1.MicroTime `json:"calmSince,omitempty"`
}

// DeviceOut is a disk that has failed while its node serves. It misses writes, so the node is charged if the disk works again.
type DeviceOut struct {
	Node   string `json:"node"`
	Device string `json:"device"`
	// Since is when the disk was first seen out.
	Since metav1.MicroTime `json:"since"`
}

// Outage is the time for which a node was charged after a granted shutdown.
type Outage struct {
	Node string `json:"node"`
	// Drain means that its worker was drained.
	Drain bool        `json:"drain,omitempty"`
	Since metav1.Time `json:"since"`
	// Until is when the node was back in sync.
	Until *metav1.Time `json:"until,omitempty"`
}

// AdmittedMigration is a place taken in the migration queue.
type AdmittedMigration struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// Volume is the volume's UUID.
	Volume string `json:"volume,omitempty"`
	// Source and Target are node UUIDs.
	Source string `json:"source,omitempty"`
	Target string `json:"target,omitempty"`
	// InLine marks a removal's migration that starts by itself once enough of those before it have ended.
	InLine bool `json:"inLine,omitempty"`
}

// Route lists the hosts through which workers reach one node's volumes. A path counts only once a
// Job has seen it in the kernel of every worker that has one of those volumes mounted.
type Route struct {
	Node string `json:"node"`
	// Hosts are the management IPs that the budget counts on: those in connected, or none while
	// some mount has never been checked.
	Hosts []string `json:"hosts,omitempty"`
	// Connected are the hosts that every mount in checked has a path to.
	Connected []string `json:"connected,omitempty"`
	// Checked holds a fingerprint of each mount that a Job has checked: of its pod, its volume, and
	// the time since which its worker has been up and Ready.
	Checked []string `json:"checked,omitempty"`
	// Unreached are the workers that need a Job, but are not Ready.
	Unreached []string `json:"unreached,omitempty"`
	// ConfirmedAt is when the route last gained a host. One that turned online later has to be connected again.
	ConfirmedAt metav1.MicroTime `json:"confirmedAt"`
	// CheckedAt is when Jobs last found the paths of all mounts live, but for those on workers that are not Ready.
	CheckedAt *metav1.MicroTime `json:"checkedAt,omitempty"`
	// CheckedWithout is the host that those Jobs left out, if any.
	CheckedWithout string `json:"checkedWithout,omitempty"`
	// Recheck is set by an operation that is about to take one of the hosts away, until the other paths have passed or failed.
	Recheck *RouteRecheck `json:"recheck,omitempty"`
}

// RouteRecheck asks for a new check of the paths that will be left without a host.
type RouteRecheck struct {
	Since metav1.MicroTime `json:"since"`
	// Without is the management IP of the host that is leaving. Its own paths may be broken.
	Without string `json:"without"`
}
