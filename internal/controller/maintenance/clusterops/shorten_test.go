package clusterops

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestAWaveIsOverdueOnlyWhileStoppedNodesWaitForOthers(t *testing.T) {
	now := time.Now()
	down := func(node string, ago time.Duration) v1alpha1.Charge {
		return v1alpha1.Charge{Node: node, DownSince: new(metav1.NewMicroTime(now.Add(-ago)))}
	}
	for name, tc := range map[string]struct {
		charges []v1alpha1.Charge
		begun   time.Duration
		overdue bool
	}{
		"none is down":               {[]v1alpha1.Charge{{Node: "a", Resyncing: true}, down("other", time.Hour)}, time.Hour, false},
		"one has just gone down":     {[]v1alpha1.Charge{down("a", time.Minute)}, time.Hour, false},
		"one has waited":             {[]v1alpha1.Charge{down("a", 3*time.Minute)}, time.Hour, true},
		"one died before the wave":   {[]v1alpha1.Charge{down("a", time.Hour)}, time.Minute, false},
		"all died before the wave":   {[]v1alpha1.Charge{down("a", time.Hour), down("b", time.Hour)}, time.Minute, false},
		"a silent one does not stop": {[]v1alpha1.Charge{down("a", 3*time.Minute), down("b", time.Hour)}, time.Hour, true},
	} {
		assert.Equal(t, tc.overdue, waveOverdue(tc.charges, []string{"a", "b"}, now.Add(-tc.begun), now), name)
	}
}

func TestAShortenedWaveKeepsWhatIsDown(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b            storage.NodeStatus
		disrupted, kept []string
	}{
		"the second still serves":      {storage.NodeOffline, storage.NodeOnline, []string{"a", "b"}, []string{"a"}},
		"the second is stopping":       {storage.NodeOffline, storage.NodeInShutdown, []string{"a", "b"}, []string{"a", "b"}},
		"the first was down before":    {storage.NodeOffline, storage.NodeOnline, []string{"b"}, []string{"a"}},
		"and the second had no turn":   {storage.NodeOffline, storage.NodeOnline, nil, []string{"a"}},
		"nothing is down":              {storage.NodeOnline, storage.NodeOnline, []string{"a"}, []string{"a"}},
		"nothing is down or asked for": {storage.NodeOnline, storage.NodeOnline, nil, []string{"a", "b"}},
	} {
		state := &storage.State{Nodes: []storage.Node{{ID: "a", Status: tc.a}, {ID: "b", Status: tc.b}}}
		assert.Equal(t, tc.kept, shortenedWave(state, []string{"a", "b"}, tc.disrupted), name)
	}
}

func TestAShutdownMayShowUnlessItWasOnlyRefusedOrHasLapsed(t *testing.T) {
	now := time.Now()
	recently, longAgo := metav1.NewMicroTime(now.Add(-time.Minute)), metav1.NewMicroTime(now.Add(-3*time.Minute))
	for name, tc := range map[string]struct {
		call    *v1alpha1.Call
		mayShow bool
	}{
		"none":                   {nil, false},
		"refused":                {&v1alpha1.Call{SentAt: recently, Refused: true}, false},
		"unanswered":             {&v1alpha1.Call{SentAt: recently}, true},
		"accepted, then refused": {&v1alpha1.Call{SentAt: recently, Accepted: true, Refused: true}, true},
		"accepted long ago":      {&v1alpha1.Call{SentAt: longAgo, Accepted: true}, false},
	} {
		assert.Equal(t, tc.mayShow, shutdownMayShow(tc.call, now), name)
	}
}
