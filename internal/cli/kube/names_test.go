package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

func TestFindNode(t *testing.T) {
	var nodes []kube.Node
	for _, n := range [][4]string{
		{"old", "w1.example.com", "0000aaaa", "removed"}, {"one", "w1.example.com", "2111aaaa", "online"},
		{"ten", "w10.example.com", "abcd1111", "online"},
		{"left", "w2.example.com", "abcd2222", "online"}, {"right", "w2.example.com", "ffff3333", "online"},
	} {
		node := &v1alpha1.StorageNode{
			Spec:   v1alpha1.StorageNodeSpec{WorkerNode: n[1]},
			Status: v1alpha1.StorageNodeStatus{UUID: n[2], Status: n[3]},
		}
		node.Name = n[0]
		nodes = append(nodes, kube.Node{StorageNode: node})
	}
	for name, want := range map[string]string{
		"w1": "one", "w10.example.com": "ten", "old": "old", "ABCD1": "ten", "w2/ff": "right", "w2.example.com/abcd2222": "left",
	} {
		node, err := kube.FindNode(nodes, name)
		require.NoError(t, err)
		assert.Equal(t, want, node.Name, name)
	}
	for name, want := range map[string]string{
		"w2":   `more than one.*\n.*abcd2222  left\n.*ffff3333  right$`,
		"abcd": `more than one.*\n.*ten\n.*left$`,
		"2":    `too short.*\n.*one$`,
		"rigt": `closest are:\n.*right\n`,
		"":     `too short`,
	} {
		_, err := kube.FindNode(nodes, name)
		require.Error(t, err, name)
		assert.Regexp(t, want, err.Error())
	}
}
