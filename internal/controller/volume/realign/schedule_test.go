package realign

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestSchedule(t *testing.T) {
	now := time.Now()
	ago := func(d time.Duration) *metav1.Time { return new(metav1.NewTime(now.Add(-d))) }
	for name, tc := range map[string]struct {
		settings    v1alpha1.DataRealignment
		moves       int64
		last, first *metav1.Time
		trigger     string
		due         bool
		wait        time.Duration
	}{
		"nothing moved":               {last: ago(time.Hour)},
		"the interval has passed":     {moves: 1, last: ago(10 * time.Minute), due: true},
		"it has not":                  {moves: 1, last: ago(time.Minute), wait: 9 * time.Minute},
		"the first counts from moves": {moves: 1, first: ago(3 * time.Minute), wait: 7 * time.Minute},
		"too few moves":               {settings: v1alpha1.DataRealignment{MinMoves: new(int32(3))}, moves: 2, last: ago(time.Hour)},
		"an invalid interval": {
			settings: v1alpha1.DataRealignment{Interval: "-1s"}, moves: 1, last: ago(time.Minute), wait: 9 * time.Minute,
		},
		"on request":       {trigger: "now", last: ago(0), due: true},
		"a served request": {trigger: "served"},
		"disabled":         {settings: v1alpha1.DataRealignment{Enabled: new(false)}, trigger: "now", moves: 1, last: ago(time.Hour)},
	} {
		t.Run(name, func(t *testing.T) {
			got := schedule(&v1alpha1.StorageCluster{
				ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationTriggerRealignment: tc.trigger}},
				Spec:       v1alpha1.StorageClusterSpec{VolumeMigrationSettings: &v1alpha1.VolumeMigrationSettings{DataRealignment: &tc.settings}},
				Status: v1alpha1.StorageClusterStatus{
					VolumeMoveGeneration: 7 + tc.moves, RealignedGeneration: 7, LastDataRealignmentAt: tc.last,
					Realignment: v1alpha1.RealignmentStatus{PendingSince: tc.first, ServedTrigger: "served"},
				},
			}, now)
			assert.Equal(t, tc.due, got.due)
			assert.Equal(t, tc.wait, got.wait)
		})
	}
}
