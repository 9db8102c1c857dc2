package why_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/why"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

func TestAnOperationIsTracedToWhatUsesUpTheBudget(t *testing.T) {
	const itself, otherNode = "StorageNodeOps/restart", "the node on worker-1"
	blocked := []string{"2 hosts would be out at once"}
	stop := v1alpha1.Claim{Intent: v1alpha1.IntentStop, Nodes: []string{"node-2"}}
	earlier := v1alpha1.Claim{Intent: v1alpha1.IntentStart, Nodes: []string{"node-3"}}
	for name, test := range map[string]struct {
		// answer is nil if the ledger was read before the budget took the claim up.
		answer   *v1alpha1.ClaimStatus
		blockers []string
		root     string
	}{
		"the ledger holds the claim back":           {&v1alpha1.ClaimStatus{Claim: stop, Blockers: blocked}, blocked, otherNode},
		"the operation does not yet quote it":       {&v1alpha1.ClaimStatus{Claim: stop, Blockers: blocked}, nil, otherNode},
		"the ledger was read before it was written": {nil, blocked, otherNode},
		"the ledger answers an earlier claim":       {&v1alpha1.ClaimStatus{Claim: earlier}, blocked, otherNode},
		"the budget has not answered":               {nil, nil, itself},
		"the claim is granted":                      {&v1alpha1.ClaimStatus{Claim: stop, Granted: true}, []string{"a path is missing"}, itself},
	} {
		t.Run(name, func(t *testing.T) {
			op := &v1alpha1.StorageNodeOps{ObjectMeta: metav1.ObjectMeta{Name: "restart", UID: "restart"}}
			op.Status.Phase, op.Status.Blockers = v1alpha1.OpsRunning, test.blockers
			op.Status.Claim = &stop
			cluster := &v1alpha1.StorageCluster{}
			cluster.Status.Budget.Charges = []v1alpha1.Charge{{Node: "node-1"}}
			if test.answer != nil {
				test.answer.Holder = kinds.Holder(op)
				cluster.Status.Budget.Claims = []v1alpha1.ClaimStatus{*test.answer}
			}
			down := &v1alpha1.StorageNode{Status: v1alpha1.StorageNodeStatus{UUID: "node-1", Status: "offline"}}
			view := why.ClusterView{Cluster: cluster, Nodes: []kube.Node{{StorageNode: down, Cluster: cluster, Label: "worker-1"}}}

			var roots []string
			for _, root := range view.Operation(op).Roots() {
				roots = append(roots, root.Subject)
			}
			assert.Equal(t, []string{test.root}, roots)
		})
	}
}
