package observer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/storage"
)

func TestMarkSuspensions(t *testing.T) {
	online := func(uptime time.Duration) storage.Node {
		return storage.Node{Status: storage.NodeOnline, Uptime: uptime}
	}
	marked := func(node storage.Node) storage.Node {
		node.OnlySuspended = true
		return node
	}
	suspended := storage.Node{Status: storage.NodeSuspended, Healthy: true}
	for name, tc := range map[string]struct {
		old, node storage.Node
		gap       time.Duration
		want      bool
	}{
		"seen to be suspended":        {online(time.Hour), suspended, time.Second, true},
		"suspended while unseen":      {online(time.Hour), suspended, time.Minute, false},
		"still suspended":             {marked(suspended), suspended, 30 * time.Second, true},
		"suspended, and long unseen":  {marked(suspended), suspended, time.Hour, false},
		"dead while suspended":        {marked(suspended), storage.Node{Status: storage.NodeSuspended}, time.Second, false},
		"seen to be resumed":          {marked(suspended), online(0), time.Second, true},
		"found suspended, resumed":    {suspended, online(0), time.Second, false},
		"resumed or restarted unseen": {marked(suspended), online(0), 30 * time.Second, false},
		"restarted":                   {storage.Node{Status: storage.NodeInRestart}, online(0), time.Second, false},
		"up since the resume":         {marked(online(time.Minute)), online(2 * time.Minute), time.Minute, true},
		"briefly down after it":       {marked(online(time.Hour)), online(0), time.Second, false},
		"restarted unseen after it":   {marked(online(0)), online(time.Second), time.Minute, false},
	} {
		state := &storage.State{Nodes: []storage.Node{tc.node}}
		markSuspensions(state, &storage.State{Nodes: []storage.Node{tc.old}}, tc.gap)
		assert.Equal(t, tc.want, state.Nodes[0].OnlySuspended, name)
	}
}
