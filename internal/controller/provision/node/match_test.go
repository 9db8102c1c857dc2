package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestMatch(t *testing.T) {
	live := func(id string, port int) storage.Node {
		return storage.Node{ID: id, Host: "ip", RPCPort: port, Status: storage.NodeOnline}
	}
	removed := func(id string, port int) storage.Node {
		return storage.Node{ID: id, Host: "ip", RPCPort: port, Status: storage.NodeRemoved}
	}
	for name, tc := range map[string]struct {
		unmatched unmatched
		nodes     []storage.Node
		taken     string
		want      string
	}{
		"ports give the order":           {unmatched{index: 1, slots: 2}, []storage.Node{live("b", 2), live("a", 1)}, "", "b"},
		"other hosts do not count":       {unmatched{slots: 1}, []storage.Node{{ID: "a", Host: "other"}}, "", ""},
		"the second slot waits its turn": {unmatched{index: 1, slots: 2}, []storage.Node{live("a", 1)}, "", ""},
		"a sibling's node is skipped": {
			unmatched{index: 1, slots: 2, siblings: []int{0}}, []storage.Node{live("a", 3), live("b", 2)}, "a", "b",
		},
		"a removed record is adopted":     {unmatched{slots: 1}, []storage.Node{removed("a", 1)}, "", "a"},
		"it keeps its slot":               {unmatched{index: 1, slots: 2}, []storage.Node{removed("a", 1), live("b", 2)}, "", "b"},
		"a successor wins":                {unmatched{slots: 1}, []storage.Node{removed("a", 5), live("b", 2)}, "", "b"},
		"the latest removed record wins":  {unmatched{slots: 1}, []storage.Node{removed("a", 1), removed("b", 2)}, "", "b"},
		"a former node is never taken up": {unmatched{slots: 1, former: []string{"a"}}, []storage.Node{removed("a", 1)}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			tc.unmatched.ip = "ip"
			node, found := match(tc.unmatched, tc.nodes, sets.New(tc.taken))
			assert.Equal(t, tc.want, node.ID)
			assert.Equal(t, tc.want != "", found)
		})
	}
}
