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
		"all died, and must restart": {[]v1alpha1.Charge{down("a", time.Hour), down("b", time.Hour)}, time.Hour, false},
	} {
		assert.Equal(t, tc.overdue, waveOverdue(tc.charges, []string{"a", "b"}, now.Add(-tc.begun), now), name)
	}
}

func TestAShortenedWaveKeepsWhatIsDownOrMayYetGoDown(t *testing.T) {
	now := time.Now()
	sent := func(ago time.Duration, refused bool) *v1alpha1.Call {
		return &v1alpha1.Call{SentAt: metav1.NewMicroTime(now.Add(-ago)), Refused: refused}
	}
	for name, tc := range map[string]struct {
		a, b storage.NodeStatus
		call *v1alpha1.Call
		kept []string
	}{
		"refused":                {storage.NodeOffline, storage.NodeOnline, sent(time.Second, true), []string{"a"}},
		"refused, but stopping":  {storage.NodeOffline, storage.NodeInShutdown, sent(time.Second, true), []string{"a", "b"}},
		"no effect yet":          {storage.NodeOffline, storage.NodeOnline, sent(time.Minute, false), []string{"a", "b"}},
		"no effect, long ago":    {storage.NodeOffline, storage.NodeOnline, sent(3*time.Minute, false), []string{"a"}},
		"nothing is down at all": {storage.NodeOnline, storage.NodeOnline, sent(time.Second, true), []string{"a", "b"}},
	} {
		state := &storage.State{Nodes: []storage.Node{{ID: "a", Status: tc.a}, {ID: "b", Status: tc.b}}}
		progress := &v1alpha1.Progress{Disrupted: []string{"a", "b"}, CallNode: "b", Call: tc.call}
		assert.Equal(t, tc.kept, begunPart(state, progress, now), name)
	}
}
