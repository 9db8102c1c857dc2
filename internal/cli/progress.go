package cli

import (
	"cmp"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/why"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// progress is how any kind of operation stands.
type progress struct {
	stage, message string
	blockers       []string
	// share of the work that is done, from 0 to 1.
	share        float64
	done, failed bool
}

// stageNew is that of a request that the operator has not taken up.
const stageNew = "New"

// shareOf places a stage among all, of which it has done the given part.
func shareOf[S comparable](stage S, part float64, all ...S) float64 {
	return (float64(max(slices.Index(all, stage), 0)) + part) / float64(max(len(all), 1))
}

func progressOf(obj client.Object) progress {
	var p progress
	switch obj := obj.(type) {
	case kinds.Operation:
		ops := obj.Ops()
		p = progress{
			stage: cmp.Or(ops.Step, string(ops.Phase)), message: ops.Message, blockers: ops.Blockers, share: kinds.Of(obj).Summarize(obj).Done,
			done: ops.Phase.Final(), failed: ops.Phase != v1alpha1.OpsSucceeded,
		}
	case *v1alpha1.VolumeMigration:
		status := obj.Status
		var copied, total float64
		_, _ = fmt.Sscanf(status.Progress, "%g/%g", &copied, &total) // It may be a word instead.
		p = progress{
			stage:    string(status.Phase),
			message:  cmp.Or(status.ErrorMessage, status.Message),
			blockers: status.Blockers,
			share: shareOf(status.Phase, 0.9*copied/max(total, 1), v1alpha1.MigrationPending, v1alpha1.MigrationValidating,
				v1alpha1.MigrationRunning),
			done:   status.Phase.Final(),
			failed: status.Phase != v1alpha1.MigrationCompleted,
		}
	case *v1alpha1.StorageBackup:
		phase := obj.Status.Phase
		p = progress{
			stage: string(phase), message: obj.Status.Message, share: shareOf(phase, 0, v1alpha1.BackupPending, v1alpha1.BackupInProgress),
			done: !phase.Open(), failed: phase != v1alpha1.BackupDone,
		}
	case *v1alpha1.BackupSet:
		phase := obj.Status.Phase
		p = progress{
			stage: string(
				phase,
			),
			message: obj.Status.Message,
			share:   shareOf(phase, 0, v1alpha1.SetPending, v1alpha1.SetSnapshotting, v1alpha1.SetInProgress),
			done:    phase.Final(),
			failed:  phase != v1alpha1.SetDone,
		}
	case *v1alpha1.BackupImport:
		phase := obj.Status.Phase
		p = progress{
			stage: string(phase), message: obj.Status.Message, share: shareOf(phase, 0, v1alpha1.ImportPending, v1alpha1.ImportImporting),
			done: phase.Final(), failed: phase != v1alpha1.ImportDone,
		}
	case *v1alpha1.BackupRestore:
		phase := obj.Status.Phase
		p = progress{
			stage:   string(phase),
			message: obj.Status.Message,
			share:   shareOf(phase, 0, v1alpha1.RestorePending, v1alpha1.RestoreInProgress, v1alpha1.RestorePVCBinding),
			done:    phase.Final(),
			failed:  phase != v1alpha1.RestoreDone,
		}
	}
	if p.stage == "" || p.message != "" {
		p.stage, p.message = cmp.Or(p.stage, stageNew), why.Headline(p.message, p.blockers)
	}
	return p
}
