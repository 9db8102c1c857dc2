package migration

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

func TestOnlyRoutineProgressOfAnEvacuationStaysADraft(t *testing.T) {
	now, copying := time.Now(), status.Progressing("copying")
	for name, tc := range map[string]struct {
		edit    func(stored, next *v1alpha1.VolumeMigration)
		err     error
		drafted bool
	}{
		"all goes well":        {func(_, _ *v1alpha1.VolumeMigration) {}, copying, true},
		"it has finished":      {func(_, _ *v1alpha1.VolumeMigration) {}, nil, false},
		"it has stalled":       {func(_, _ *v1alpha1.VolumeMigration) {}, status.Progressing("copying").StalledIf(true), false},
		"the backend is down":  {func(_, _ *v1alpha1.VolumeMigration) {}, status.Unreadable(errors.New("refused")), false},
		"a user asked for it":  {func(_, m *v1alpha1.VolumeMigration) { m.Labels = nil }, copying, false},
		"something blocks it":  {func(_, m *v1alpha1.VolumeMigration) { m.Status.Blockers = []string{"x"} }, copying, false},
		"a blocker has gone":   {func(m, _ *v1alpha1.VolumeMigration) { m.Status.Blockers = []string{"x"} }, copying, false},
		"it rolls back":        {func(_, m *v1alpha1.VolumeMigration) { m.Status.Rollback = &v1alpha1.Rollback{} }, copying, false},
		"it leaves the queue":  {func(_, m *v1alpha1.VolumeMigration) { m.Status.Phase = v1alpha1.MigrationPending }, copying, false},
		"a new worker uses it": {func(_, m *v1alpha1.VolumeMigration) { m.Status.ValidationJobs[0].Node = "new" }, copying, false},
	} {
		stored := evacuation()
		next := stored.DeepCopy()
		next.Status.Phase = v1alpha1.MigrationRunning
		tc.edit(stored, next)
		_, drafted := nextDraft(draft{}, stored, next, tc.err, now)
		assert.Equal(t, tc.drafted, drafted, name)
	}
}

func TestADraftIsWrittenInTimeHoweverOftenItChanges(t *testing.T) {
	m, start := evacuation(), time.Now()
	last, drafted, seconds := draft{}, true, time.Duration(0)
	for ; drafted && seconds < time.Minute; seconds += time.Second {
		last, drafted = nextDraft(last, m, m, status.Progressing("copying"), start.Add(seconds))
	}
	assert.Equal(t, draftFor+time.Second, seconds)
}

func evacuation() *v1alpha1.VolumeMigration {
	return &v1alpha1.VolumeMigration{
		ObjectMeta: metav1.ObjectMeta{UID: "m", Labels: map[string]string{v1alpha1.LabelDrainNode: "a"}},
		Status:     v1alpha1.VolumeMigrationStatus{Phase: v1alpha1.MigrationValidating, ValidationJobs: []v1alpha1.ValidationJob{{Node: "old"}}},
	}
}
