package soak_test

import (
	"fmt"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
)

// upgradeEngine happens once. Half of the images cannot be pulled, or crash.
func (s *soak) upgradeEngine(d dice) bool {
	if s.image != "" {
		return false
	}
	s.image = "simplyblock/spdk:" + []string{"next", "next", "missing", "broken"}[d.number%4]
	// A worker that is added meanwhile could never start a bad image, so only the present ones get it.
	s.env.EditSet(func(set *v1alpha1.StorageNodeSet) {
		set.Spec.NodeConfigs = map[string]v1alpha1.NodeOverrides{}
		for _, worker := range set.Spec.WorkerNodes {
			if worker != s.spare {
				set.Spec.NodeConfigs[worker] = v1alpha1.NodeOverrides{NodeSettings: v1alpha1.NodeSettings{SPDKImage: s.image}}
			}
		}
	})
	op := harness.ClusterOp("", v1alpha1.ClusterUpgrade)
	if d.number%4 < 2 {
		return s.ask(op)
	}
	return s.askInVain(op)
}

// failDisk happens once, where parity covers it. Somebody swaps the disk, and asks for its replacement.
func (s *soak) failDisk(d dice) bool {
	node, budget, now := s.nodes[d.node], s.env.Cluster().Status.Budget, time.Now()
	if s.failedDisk != "" || s.hasReshaped || !s.failIfCovered(node) {
		return false
	}
	s.noteLossOfDisks(budget, now)
	// An expansion would wait for the disk, and the disk's rebuild for the expansion.
	s.failedDisk, s.hasReshaped = node.Status.UUID, true
	return s.ask(harness.Op("", v1alpha1.ActionReplaceDevice, node))
}

func (s *soak) failIfCovered(node v1alpha1.StorageNode) bool {
	s.mendBackend()
	s.apiServer.mend()
	defer s.backend.close()()
	worker := node.Spec.WorkerNode
	return s.promisedHosts()+s.env.Backend.Stats().HostsDown < s.parity && s.env.Backend.FailDevice(worker) == nil &&
		s.env.Backend.SwapDevices(worker) == nil
}

// mendDisk asks again for a replacement that was cancelled, or that gave way to the node's recovery, as its author would.
func (s *soak) mendDisk() {
	truth := s.env.Backend.Truth().Nodes[s.failedDisk]
	if truth.Status != "online" || truth.Disks == 2 && truth.LostDisks == 0 || s.underWay(v1alpha1.ActionReplaceDevice) {
		return
	}
	for _, node := range s.nodes {
		if node.Status.UUID == s.failedDisk {
			s.ask(harness.Op("", v1alpha1.ActionReplaceDevice, node))
		}
	}
}

// replaceMachine turns replacement on, and has a worker leave, or destroys one where parity covers that.
func (s *soak) replaceMachine(d dice) bool {
	node, budget, now := s.nodes[d.node], s.env.Cluster().Status.Budget, time.Now()
	destroy := d.number%2 == 0
	if s.hasReshaped || destroy && !s.killWorker(d) {
		return false
	}
	s.hasReshaped, s.replaced = true, node.Spec.WorkerNode
	s.env.EditSet(harness.Replace)
	s.env.Label(s.spare, harness.SpareLabel, "true")
	if !destroy {
		s.env.Label(s.replaced, v1alpha1.LabelLeaving, "true")
		return true
	}
	s.noteLossOfDisks(budget, now)
	s.env.Destroy(s.replaced)
	s.dead, s.destroyed = "", s.replaced
	return true
}

// unreplaced says whether the worker that has gone or is going still has its node.
func (s *soak) unreplaced() error {
	for _, node := range s.env.Backend.Truth().Nodes {
		if node.Worker == s.replaced || node.LostDisks > 0 || node.JournalLost {
			return fmt.Errorf("%+v is not whole; the replacements are %+v", node, s.env.Cluster().Status.Replacements)
		}
	}
	return nil
}
