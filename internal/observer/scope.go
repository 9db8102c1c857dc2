package observer

// Scope says how much a read fetches anew. The rest is carried over from the one before.
type Scope int

// The parts of a read. Scopes are sets of them.
const (
	nodeList Scope = 1 << iota
	poolList
	// volumeLists covers only the volumes of the known pools. It is enough for polls.
	volumeLists
	snapshotLists
	// deviceLists covers the devices of every node.
	deviceLists
	// workerChecks asks Kubernetes which workers are down.
	workerChecks
	// doubleChecks trusts nothing from earlier reads that the nodes' own records do not vouch for.
	doubleChecks
)

const (
	// Nodes covers the cluster's record, its nodes, and the devices of nodes that changed.
	Nodes = nodeList
	// Volumes adds pools and volumes to Nodes.
	Volumes = Nodes | poolList | volumeLists
	// Snapshots adds snapshots to Volumes. It is what a resync reads.
	Snapshots = Volumes | snapshotLists | workerChecks
	// Safety is all that decides whether a node may go down.
	Safety = Volumes | workerChecks | doubleChecks
	// Devices adds how full each device is to Safety. That takes a request a node.
	Devices = Safety | deviceLists
	// Everything is Snapshots and Devices.
	Everything = Snapshots | Devices

	// idlePoll does not grow with the number of volumes.
	idlePoll = Nodes | poolList | workerChecks
)

func (s Scope) covers(other Scope) bool { return s&other == other }

// want is what a caller asks for: a scope, and perhaps one object by its UUID.
type want struct {
	scope        Scope
	node, volume string
}
