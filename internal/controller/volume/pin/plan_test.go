package pin

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestThePauseDoublesUpToALimit(t *testing.T) {
	now := metav1.Now()
	for earlier, want := range map[string]time.Duration{
		"": 10 * time.Second, "-4": 10 * time.Second, "2": 40 * time.Second, "5000": maxBackoff,
	} {
		failed := &v1alpha1.VolumeMigration{
			ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotationFailures: earlier}},
			Status:     v1alpha1.VolumeMigrationStatus{Phase: v1alpha1.MigrationFailed, CompletedAt: &now},
		}
		_, pause := backOff(failed, 10*time.Second, now.Time)
		assert.Equal(t, want, pause, earlier)
	}
}
