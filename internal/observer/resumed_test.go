package observer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
)

func TestMarkResumed(t *testing.T) {
	suspended := storage.Node{Status: storage.NodeSuspended, Healthy: true}
	resumed := storage.Node{Status: storage.NodeOnline, Resumed: true}
	for name, tc := range map[string]struct {
		old         storage.Node
		gap, uptime time.Duration
		resumed     bool
	}{
		"suspended a moment ago":          {suspended, time.Second, 0, true},
		"suspended, and then long unseen": {suspended, time.Minute, time.Second, false},
		"suspended, and not healthy":      {storage.Node{Status: storage.NodeSuspended}, time.Second, 0, false},
		"restarting a moment ago":         {storage.Node{Status: storage.NodeInRestart}, time.Second, 0, false},
		"resumed, and up ever since":      {resumed, time.Minute, 2 * time.Minute, true},
		"resumed, and restarted unseen":   {resumed, time.Minute, time.Second, false},
	} {
		previous := &storage.State{ReadAt: storagetest.Now, Nodes: []storage.Node{tc.old}}
		state := &storage.State{ReadAt: storagetest.Now.Add(tc.gap), Nodes: []storage.Node{{Status: storage.NodeOnline, Uptime: tc.uptime}}}
		markResumed(state, previous)
		assert.Equal(t, tc.resumed, state.Nodes[0].Resumed, name)
	}
}
