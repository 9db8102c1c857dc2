package kinds_test

import (
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// phaseSelector is an API server that has one migration in each phase, and may be too old to select by it.
type phaseSelector struct {
	client.Reader
	tooOld bool
	sent   int
}

func (s *phaseSelector) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	selector := cmp.Or((&client.ListOptions{}).ApplyOptions(options).FieldSelector, fields.Everything())
	if s.tooOld && !selector.Empty() {
		return apierrors.NewBadRequest("field label not supported: status.phase")
	}
	var items []runtime.Object
	for _, phase := range []v1alpha1.MigrationPhase{"", "Pending", "Running", "Completed", "Failed", "Aborted"} {
		if selector.Matches(fields.Set{"status.phase": string(phase)}) {
			items = append(items, &v1alpha1.VolumeMigration{Status: v1alpha1.VolumeMigrationStatus{Phase: phase}})
		}
	}
	s.sent = len(items)
	return meta.SetList(list, items)
}

func TestALiveListLeavesOutWhatHasFinished(t *testing.T) {
	for tooOld, sent := range map[bool]int{false: 3, true: 6} {
		server := &phaseSelector{tooOld: tooOld}
		var list v1alpha1.VolumeMigrationList
		require.NoError(t, kinds.LiveReader{Reader: server}.List(t.Context(), &list, kinds.Unfinished))
		assert.Len(t, list.Items, 3)
		assert.False(t, slices.ContainsFunc(list.Items, func(m v1alpha1.VolumeMigration) bool { return m.Status.Phase.Final() }))
		assert.Equal(t, sent, server.sent)
	}
}
