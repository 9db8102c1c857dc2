package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/status"
)

// request is what the history needs of any kind of request.
type request struct {
	work

	cluster     *v1alpha1.StorageCluster
	completedAt *metav1.Time
}

func (r recorder) noteRequest(ctx context.Context, seen sighting) error {
	obj, _ := seen.obj.(status.Object) // All kinds of request are.
	_, known := r.shelf.find(obj.GetUID())
	if known != nil && known.EndedAt != nil {
		return nil
	}
	if backup, ok := obj.(*v1alpha1.StorageBackup); ok && known == nil && mirrors(backup) {
		return nil
	}
	q := r.describe(ctx, obj)
	if r.places.err != nil {
		return r.places.err
	}
	e, created := &q.entry, obj.GetCreationTimestamp()
	e.UID, e.Namespace, e.Name, e.StartedAt = obj.GetUID(), obj.GetNamespace(), obj.GetName(), created
	q.book.namespace = r.Namespace
	if q.cluster != nil {
		e.Cluster, q.book.namespace = q.cluster.Name, q.cluster.Namespace
	}
	if q.book.name == bookMaintenance && !r.places.hasCluster(ctx, e.Namespace) {
		q.book.name = bookRequests // It can do nothing there, and its author need not be an administrator.
	} else if q.book.name == bookMaintenance {
		q.book.namespace = e.Namespace
	}
	if ready := meta.FindStatusCondition(obj.Standard().Conditions, v1alpha1.ConditionReady); q.reason == "" && ready != nil {
		q.reason = ready.Message
	}
	switch deleted := obj.GetDeletionTimestamp(); {
	case e.Outcome != "":
		e.EndedAt, e.Message = cmp.Or(q.completedAt, lastTransition(obj)), q.reason
		if e.Outcome == v1alpha1.OutcomeFailed && deleted != nil && !e.EndedAt.Before(deleted) {
			e.Outcome = v1alpha1.OutcomeCancelled
		}
	case seen.gone:
		e.EndedAt, e.Outcome, e.Message = new(metav1.NewTime(seen.at)), v1alpha1.OutcomeCancelled, "it was deleted before it was done"
	}
	q.ask = func() (*requester.Note, error) {
		return r.noteBetween(ctx, obj, requester.Request, created.Add(-clockSkew), created.Add(clockSkew))
	}
	return r.record(ctx, q.work, seen.at)
}

// mirrors reports whether the object only shows a backup that was found or imported, so that nobody asked for it.
func mirrors(backup *v1alpha1.StorageBackup) bool {
	return backupchain.Imported(backup) || (backup.Spec.PVCRef == nil && backup.Spec.SourceClusterUUID != "")
}

// lastTransition is when a request ended that does not say so.
func lastTransition(obj status.Object) *metav1.Time {
	last := obj.GetCreationTimestamp()
	for _, condition := range obj.Standard().Conditions {
		if last.Before(&condition.LastTransitionTime) {
			last = condition.LastTransitionTime
		}
	}
	return &last
}

func outcome(ended, well bool) string {
	switch {
	case !ended:
		return ""
	case well:
		return v1alpha1.OutcomeSucceeded
	}
	return v1alpha1.OutcomeFailed
}

func (r recorder) describe(ctx context.Context, obj status.Object) request {
	switch o := obj.(type) {
	case *v1alpha1.StorageNodeOps:
		return r.nodeOperation(ctx, o)
	case *v1alpha1.StorageClusterOps:
		q := operation("StorageClusterOps", o.Ops())
		q.cluster, q.entry.What = r.places.cluster(ctx, o.Spec.ClusterRef, o.Namespace), o.Action()+" cluster "+o.Spec.ClusterRef
		return q
	case *v1alpha1.VolumeMigration:
		return r.migration(ctx, o)
	case *v1alpha1.StorageBackup:
		return r.backup(ctx, o)
	case *v1alpha1.BackupSet:
		return r.backupSet(ctx, o)
	case *v1alpha1.BackupRestore:
		return r.restore(ctx, o)
	case *v1alpha1.BackupImport:
		return r.backupImport(ctx, o)
	}
	return request{}
}

func newRequest(kind, book, step, reason, outcome string, completedAt *metav1.Time) request {
	entry := v1alpha1.HistoryEntry{Kind: kind, Outcome: outcome}
	return request{work: work{entry: entry, book: bookKey{name: book}, step: step, reason: reason}, completedAt: completedAt}
}

func operation(kind string, s *v1alpha1.OpsStatus) request {
	ended := outcome(s.Phase.Final(), s.Phase == v1alpha1.OpsSucceeded)
	return newRequest(kind, bookMaintenance, cmp.Or(s.Step, string(s.Phase)), s.Message, ended, s.CompletedAt)
}

func (r recorder) nodeOperation(ctx context.Context, o *v1alpha1.StorageNodeOps) request {
	q := operation("StorageNodeOps", o.Ops())
	e, clusterName, worker := &q.entry, o.Status.ClusterName, o.Status.WorkerNode
	if node, ok := r.places.node(ctx, func(n placedNode) bool { return n.namespace == o.Namespace && n.Name == o.TargetName() }); ok {
		clusterName, worker = cmp.Or(clusterName, node.cluster), cmp.Or(worker, node.worker)
		e.Nodes = []v1alpha1.HistoryNode{node.HistoryNode}
	} else if o.Status.NodeUUID != "" {
		e.Nodes = []v1alpha1.HistoryNode{{Name: o.TargetName(), UUID: o.Status.NodeUUID}}
	}
	q.cluster, e.Workers = r.places.cluster(ctx, clusterName, o.Namespace), []string{worker, o.Spec.TargetWorkerNode}
	if e.What = o.Action() + " node " + o.TargetName(); worker != "" {
		e.What = o.Action() + " node on " + worker
	}
	if o.Spec.TargetWorkerNode != "" {
		e.What += " to " + o.Spec.TargetWorkerNode
	}
	if o.Spec.Device != "" {
		e.What += ", disk " + o.Spec.Device
	}
	if ptr.Deref(o.Spec.Force, false) {
		e.What += forced
	}
	return q
}

func (r recorder) migration(ctx context.Context, o *v1alpha1.VolumeMigration) request {
	s := &o.Status
	ended := outcome(s.Phase.Final(), s.Phase == v1alpha1.MigrationCompleted)
	if s.Phase == v1alpha1.MigrationAborted {
		ended = v1alpha1.OutcomeCancelled
	}
	q := newRequest("VolumeMigration", bookRequests, string(s.Phase), cmp.Or(s.Message, s.ErrorMessage), ended, s.CompletedAt)
	if o.Labels[v1alpha1.LabelDrainNode] != "" || o.Labels[v1alpha1.LabelRebalancer] != "" {
		q.book.name = bookMoves
	}
	e, target := &q.entry, o.Spec.TargetNodeUUID
	for _, id := range []string{s.SourceNodeUUID, o.Spec.TargetNodeUUID} {
		if node, ok := r.places.node(ctx, func(n placedNode) bool { return id != "" && n.UUID == id }); ok {
			e.Nodes, e.Workers = append(e.Nodes, node.HistoryNode), append(e.Workers, node.worker)
			q.cluster = cmp.Or(q.cluster, r.places.cluster(ctx, node.cluster, node.namespace))
			if id == o.Spec.TargetNodeUUID {
				target = node.worker
			}
		}
	}
	pvc := r.places.pvcOf(ctx, o.Spec.PVName)
	if pvc != "" {
		e.PVCs = []string{pvc}
	}
	if s.MemberCount > 1 && q.cluster != nil {
		e.PVCs = slices.Concat(e.PVCs, r.places.pvcsSharing(ctx, q.cluster, s.SubsystemNQN))
	}
	e.What = fmt.Sprintf("move %s to %s", cmp.Or(pvc, o.Spec.PVName), target)
	return q
}

func routineIf(routine bool) string {
	if routine {
		return bookBackups
	}
	return bookRequests
}

func (r recorder) backup(ctx context.Context, o *v1alpha1.StorageBackup) request {
	s, ref := &o.Status, ptr.Deref(o.Spec.PVCRef, v1alpha1.PVCReference{})
	// The phases after Done tell what became of the backup. Only Deleting can also follow one that never was.
	ended := outcome(!s.Phase.Open() && (s.Phase != v1alpha1.BackupDeleting || s.CompletedAt != nil), s.Phase != v1alpha1.BackupFailed)
	q := newRequest("StorageBackup", routineIf(backupchain.Scheduled(o)), string(s.Phase), s.Message, ended, s.CompletedAt)
	q.cluster, q.entry.What = r.places.cluster(ctx, o.Spec.ClusterName, o.Namespace, r.Namespace), "back up"
	if ref.Name != "" {
		pvc := cmp.Or(ref.Namespace, o.Namespace) + "/" + ref.Name
		q.entry.What, q.entry.PVCs = "back up "+pvc, []string{pvc}
	}
	return q
}

func (r recorder) backupSet(ctx context.Context, o *v1alpha1.BackupSet) request {
	s, book := &o.Status, routineIf(o.Labels[v1alpha1.LabelScheduled] == "true")
	q := newRequest("BackupSet", book, string(s.Phase), s.Message, outcome(s.Phase.Final(), s.Phase == v1alpha1.SetDone), nil)
	q.cluster = r.places.cluster(ctx, o.Spec.ClusterName, o.Namespace, r.Namespace)
	q.entry.What = fmt.Sprintf("back up the PVCs of policy %s/%s", o.Namespace, o.Spec.PolicyName)
	for _, member := range s.Members {
		q.entry.PVCs = append(q.entry.PVCs, o.Namespace+"/"+member.PVC)
	}
	return q
}

func (r recorder) restore(ctx context.Context, o *v1alpha1.BackupRestore) request {
	s, template := &o.Status, o.Spec.PVCTemplate.Metadata
	ended := outcome(s.Phase.Final(), s.Phase == v1alpha1.RestoreDone)
	q := newRequest("BackupRestore", routineIf(o.Spec.Test), string(s.Phase), s.Message, ended, s.CompletedAt)
	q.cluster = r.places.cluster(ctx, o.Spec.ClusterName, o.Namespace, r.Namespace)
	e := &q.entry
	e.What = "restore backup " + o.Spec.BackupRef.Name
	if name := cmp.Or(s.PVCName, template.Name); o.Spec.Test {
		e.What += " as a test"
	} else if name != "" {
		pvc := cmp.Or(s.PVCNamespace, template.Namespace, o.Namespace) + "/" + name
		e.What, e.PVCs = e.What+" to "+pvc, []string{pvc}
	}
	if source := r.places.pvcBehind(ctx, o.Namespace, o.Spec.BackupRef.Name); source != "" {
		e.PVCs = append(e.PVCs, source)
	}
	return q
}

func (r recorder) backupImport(ctx context.Context, o *v1alpha1.BackupImport) request {
	s := &o.Status
	ended := outcome(s.Phase.Final(), s.Phase == v1alpha1.ImportDone)
	q := newRequest("BackupImport", bookRequests, string(s.Phase), s.Message, ended, s.CompletedAt)
	q.cluster = r.places.cluster(ctx, o.Spec.TargetClusterName, o.Namespace, r.Namespace)
	q.entry.What = "import backups from " + cmp.Or(o.Spec.SourceBucket, o.Spec.SourceClusterName)
	return q
}
