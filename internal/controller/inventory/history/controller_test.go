package history

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

func TestChangesThatCannotBeRecordedTakeBoundedRoom(t *testing.T) {
	for _, objects := range []int{3, 3 * maxPending} {
		var pending []sighting
		var last sighting
		for i := range 3 * maxPending {
			last = sighting{obj: &v1alpha1.VolumeMigration{ObjectMeta: metav1.ObjectMeta{UID: types.UID(strconv.Itoa(i % objects))}}}
			pending = bounded(append(pending, last))
		}
		assert.LessOrEqual(t, len(pending), maxPending)
		assert.Same(t, last.obj, pending[len(pending)-1].obj)
	}
}
