package stored_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// recording is a file in testdata: what commit 1e07576 stored during one operation in its own sandbox.
type recording struct {
	name string

	// Legend maps the UUIDs, UIDs and generated names of that run to their roles.
	Legend  map[string]string `json:"legend"`
	Moments []moment          `json:"moments"`
}

// moment is the stored state right after one write of the operator.
type moment struct {
	At time.Time `json:"at"`
	// Written names the field below that holds the object just written.
	Written string `json:"written"`

	NodeOp    *v1alpha1.StorageNodeOps    `json:"nodeOp,omitempty"`
	ClusterOp *v1alpha1.StorageClusterOps `json:"clusterOp,omitempty"`
	Migration *v1alpha1.VolumeMigration   `json:"migration,omitempty"`
	Backup    *v1alpha1.StorageBackup     `json:"backup,omitempty"`
	Restore   *v1alpha1.BackupRestore     `json:"restore,omitempty"`

	// Cluster holds only the budget, the drains and the lock.
	Cluster *v1alpha1.StorageClusterStatus `json:"cluster,omitempty"`
	// NodeLocks maps a StorageNode's name to its activeOpsRef.
	NodeLocks         map[string]string `json:"nodeLocks,omitempty"`
	WorkerAnnotations map[string]string `json:"workerAnnotations,omitempty"`
	SetAnnotations    map[string]string `json:"setAnnotations,omitempty"`
}

// readRecordings returns the longest recordings first. It decodes strictly, so that a stored field that today's types
// lack fails the test.
func readRecordings(t *testing.T) (recordings []recording) {
	t.Helper()
	files, err := filepath.Glob("testdata/*.yaml")
	require.NoError(t, err)
	require.Len(t, files, len(scenarios))
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		r := recording{name: strings.TrimSuffix(filepath.Base(file), ".yaml")}
		require.NoError(t, yaml.UnmarshalStrict(content, &r), file)
		require.NotEmpty(t, r.Moments, file)
		recordings = append(recordings, r)
	}
	slices.SortStableFunc(recordings, func(a, b recording) int { return len(b.Moments) - len(a.Moments) })
	return recordings
}

// step names the moment's step or phase, whatever the state of its call. Operations that run the same code under that
// name share it.
func (m *moment) step() string {
	switch m.Written {
	case "nodeOp":
		if step := m.NodeOp.Status.Step; step == "Migrating" { // A removal and a relocation mean different things by it.
			return string(m.NodeOp.Spec.Action) + " " + step
		}
		return "node " + cmp.Or(m.NodeOp.Status.Step, string(m.NodeOp.Status.Phase))
	case "clusterOp":
		if m.ClusterOp.Spec.Action == v1alpha1.ClusterRollingRestart && m.ClusterOp.Status.Cancellation == nil {
			return "rolling " + cmp.Or(m.ClusterOp.Status.Step, string(m.ClusterOp.Status.Phase))
		}
		return "cluster " + m.ClusterOp.Status.Step
	case "cluster":
		return "drain " + m.Cluster.Drains[0].Step
	default:
		return position(m.written())
	}
}

func (m *moment) written() client.Object {
	if m.Written == "cluster" {
		return &v1alpha1.StorageCluster{Status: *m.Cluster}
	}
	return map[string]client.Object{
		"nodeOp": m.NodeOp, "clusterOp": m.ClusterOp, "migration": m.Migration, "backup": m.Backup, "restore": m.Restore,
	}[m.Written]
}

// position says how far an object has come, in the words that it stores. A call is "recorded" before it is sent,
// and "accepted" once the backend has answered.
func position(object client.Object) string {
	var words []string
	switch o := object.(type) {
	case *v1alpha1.StorageNodeOps:
		words = opsPosition(o.Ops())
	case *v1alpha1.StorageClusterOps:
		words = opsPosition(o.Ops())
		if rolling := o.Status.NodeRollingRestartStatus; rolling != nil && len(rolling.ProcessedNodes) > 0 {
			words = append(words, fmt.Sprint("after ", len(rolling.ProcessedNodes), " nodes"))
		}
	case *v1alpha1.StorageCluster:
		for _, drain := range o.Status.Drains {
			words = append(words, string(drain.Phase), drain.Step, callPosition("call", drain.Call))
		}
	case *v1alpha1.VolumeMigration:
		s := o.Status
		words = []string{"migration", string(s.Phase), callPosition("prepare", s.Prepare), callPosition("continue", s.Continue),
			wordIf(s.Rollback != nil, "rolling back")}
	case *v1alpha1.StorageBackup:
		words = []string{"backup", string(o.Status.Phase), wordIf(o.Status.BackupID != "", "with a backup")}
	case *v1alpha1.BackupRestore:
		words = []string{"restore", string(o.Status.Phase), wordIf(o.Status.RestoredLvolID != "", "with a volume")}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

func opsPosition(status *v1alpha1.OpsStatus) []string {
	step := cmp.Or(status.Step, string(status.Phase))
	return []string{step, callPosition("call", status.Call), wordIf(status.Cancellation != nil, "undoing")}
}

func callPosition(name string, call *v1alpha1.Call) string {
	switch {
	case call == nil:
		return ""
	case call.Accepted:
		return name + " accepted"
	default:
		return name + " recorded"
	}
}

func wordIf(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// translate returns the moment as if it had been recorded just now, with today's objects in the legend's roles.
func (m *moment) translate(t *testing.T, legend, today map[string]string) (translated moment) {
	t.Helper()
	content, err := yaml.Marshal(m)
	require.NoError(t, err)
	var pairs []string
	for _, recorded := range slices.Sorted(maps.Keys(legend)) {
		if !strings.Contains(string(content), recorded) {
			continue
		}
		current := today[legend[recorded]]
		require.NotEmpty(t, current, "nothing plays the role %q", legend[recorded])
		pairs = append(pairs, recorded, current)
		if strings.HasPrefix(legend[recorded], "node of ") {
			pairs = append(pairs, recorded[:8], current[:8]) // Messages and the names of migrations hold this prefix.
		}
	}
	shift := time.Since(m.At)
	text := timestamp.ReplaceAllStringFunc(strings.NewReplacer(pairs...).Replace(string(content)), func(stamp string) string {
		recorded, err := time.Parse(time.RFC3339Nano, stamp)
		require.NoError(t, err)
		if strings.Contains(stamp, ".") {
			return recorded.Add(shift).UTC().Format("2006-01-02T15:04:05.000000Z")
		}
		return recorded.Add(shift).UTC().Format(time.RFC3339)
	})
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &translated))
	return translated
}
