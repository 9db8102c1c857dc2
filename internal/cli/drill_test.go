package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/agent/canary"
)

func TestADrillPassesOnlyOnWholeEvidence(t *testing.T) {
	type evidence = drillEvidence
	for name, tc := range map[string]struct {
		change func(*evidence)
		err    error
		want   string
	}{
		"all is well":          {change: func(*evidence) {}},
		"a stall at the limit": {change: func(e *evidence) { e.written.LongestStall = time.Second }},
		"a longer one":         {change: func(e *evidence) { e.written.LongestStall = time.Second + 1 }, want: "stalled"},
		"an error":             {change: func(e *evidence) { e.written.Errors, e.written.FirstError = 1, "EIO" }, want: "I/O error: EIO"},
		"a worker left out":    {change: func(e *evidence) { e.planned++ }, want: "only 1 of 2 workers"},
		"no write while down":  {change: func(e *evidence) { e.workers[0].WritesWhileDown = 0 }, want: "wrote nothing while w was down"},
		"no write at all":      {change: func(e *evidence) { e.written.Writes, e.read.Blocks = 0, 0 }, want: "wrote nothing"},
		"no reading":           {change: func(e *evidence) { e.read = nil }, want: "not read back"},
		"a lost write":         {change: func(e *evidence) { e.read.Wrong = 1 }, want: "lost 1 of 9"},
		"a failed reading":     {change: func(e *evidence) { e.read.Error = "EIO" }, want: "could not be read back: EIO"},
		"a short reading":      {change: func(e *evidence) { e.read.Blocks-- }, want: "not what was written"},
		"another checksum":     {change: func(e *evidence) { e.read.Checksum = "b" }, want: "not what was written"},
		"a failed clean-up":    {change: func(*evidence) {}, err: errors.New("still there"), want: "still there"},
	} {
		t.Run(name, func(t *testing.T) {
			e := evidence{
				planned: 1, workers: []drilledWorker{{Name: "w", WritesWhileDown: 3}}, maxStall: time.Second,
				written: canary.Progress{Writes: 9, Checksum: "a"}, read: &canary.Reading{Blocks: 9, Checksum: "a"},
			}
			tc.change(&e)
			var report drillReport
			report.conclude(e, tc.err)
			assert.Equal(t, tc.want == "", report.Passed)
			assert.Contains(t, strings.Join(report.Failures, "\n"), tc.want)
		})
	}
}

func TestADrillLeavesSomeWorkersAlone(t *testing.T) {
	now := time.Now()
	stamp := func(ahead time.Duration) string { return now.Add(ahead).Format(time.RFC3339) }
	for name, tc := range map[string]struct{ key, value, want string }{
		"a request that has lapsed": {v1alpha1.AnnotationRelease, stamp(-time.Minute), "^$"},
		"one that stands":           {v1alpha1.AnnotationRelease, stamp(time.Minute), "somebody else"},
		"one for good":              {v1alpha1.AnnotationRelease, "true", "somebody else"},
		"an override":               {v1alpha1.AnnotationOverrideUntil, stamp(time.Hour), "override"},
	} {
		annotations := map[string]string{tc.key: tc.value, v1alpha1.AnnotationOverrideReason: "why"}
		assert.Regexp(t, tc.want, objectionTo(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}}, now), name)
	}
	assert.Contains(t, objectionTo(&corev1.Node{Spec: corev1.NodeSpec{Unschedulable: true}}, now), "cordoned")
}

func TestTheCanaryIsOnTheClusterAndLeavesNoVolume(t *testing.T) {
	class := func(name, cluster string, policy corev1.PersistentVolumeReclaimPolicy) storagev1.StorageClass {
		return storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: v1alpha1.CSIDriver, ReclaimPolicy: &policy,
			Parameters: map[string]string{"cluster_id": cluster},
		}
	}
	classes := []storagev1.StorageClass{
		class("a", "other", "Delete"), class("b", "ours", "Retain"), class("d", "ours", "Delete"), class("c", "ours", "Delete"),
	}
	for wanted, want := range map[string]string{"": "c", "d": "d", "a": "", "b": "", "missing": ""} {
		got, err := canaryClass(classes, "ours", wanted)
		assert.Equal(t, want, got)
		assert.Equal(t, want == "", err != nil, wanted)
	}
	_, err := canaryClass(classes, "third", "")
	require.ErrorContains(t, err, "create a StoragePool")
}
