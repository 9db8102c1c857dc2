package lvol

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestALongListIsCutAndKeepsItsClones(t *testing.T) {
	const volumes, clones, etcdLimit = 20_000, 100, 1536 << 10
	// JSON spells each < in six bytes.
	for _, padding := range []string{"", strings.Repeat("<", 250)} {
		state := &storage.State{Snapshots: []storage.Snapshot{{ID: "s", Name: "nightly"}}}
		for i := range volumes {
			volume := storage.Volume{ID: fmt.Sprintf("%036d", i), Name: fmt.Sprintf("%05d%s", i, padding), PVC: padding}
			if i >= volumes-clones {
				volume.ClonedFrom = "s"
			}
			state.Volumes = append(state.Volumes, volume)
		}
		var lvol v1alpha1.Lvol
		show(&lvol, entriesOf("cluster", state, ""))

		stored, err := json.Marshal(lvol)
		require.NoError(t, err)
		assert.Less(t, len(stored), etcdLimit/2)
		status := lvol.Status
		assert.Equal(t, []int{volumes, volumes, clones}, []int{status.Total, len(status.Lvols) + status.Omitted, status.Clones})
		for i, entry := range status.Lvols {
			require.Equal(t, i < clones, entry.SourceSnapshotName == "nightly")
		}
		assert.Equal(t, v1alpha1.ReasonTruncated, status.Conditions[0].Reason)
		assert.Contains(t, status.Conditions[0].Message, "100 of 100 clones")
	}
}
