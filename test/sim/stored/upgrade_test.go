package stored_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// upgrade is one simulation, in which the operator is replaced in the middle of an operation.
type upgrade struct {
	t     *testing.T
	env   *sim.Env
	nodes []v1alpha1.StorageNode
	// data is the volume on the first node.
	data harness.Volume
	// giveBack ends the request for a drained worker. It is nil once that is done.
	giveBack func()

	mu       sync.Mutex
	triggers []*trigger
	// seen are the positions that today's operator has stored, for the message of a failure.
	seen []string
}

// trigger runs once, after the first write that it matches and before the operator learns of that write's success.
type trigger struct {
	matches func(client.Object) bool
	run     func()
	fired   bool
}

func (u *upgrade) after(matches func(client.Object) bool, run func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.triggers = append(u.triggers, &trigger{matches: matches, run: run})
}

func at(wanted string) func(client.Object) bool {
	return func(object client.Object) bool { return position(object) == wanted }
}

// watchWrites is the middleware between the operator and the API server.
func (u *upgrade) watchWrites(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, v1alpha1.GroupVersion.Group) {
			next.ServeHTTP(w, r)
			return
		}
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/volumemigrations") {
			asOrdinaryMigration(r)
		}
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		if object := u.decode(reply.Body.Bytes()); object != nil {
			for _, due := range u.triggeredBy(object) {
				due.run()
			}
		}
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes())
	})
}

// asOrdinaryMigration renames a removal's label in a new migration, since today's operator would not store each of its positions.
// The recorded object that takes its place has the label.
func asOrdinaryMigration(r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The server refuses what is cut short.
	r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(v1alpha1.LabelDrainNode), []byte(v1alpha1.LabelDrainNode+"-unseen"))))
}

// decode returns nil for a reply that is no object, such as an error, and for all replies during the set-up.
func (u *upgrade) decode(body []byte) client.Object {
	var kind metav1.TypeMeta
	if u.env == nil || json.Unmarshal(body, &kind) != nil {
		return nil
	}
	blank, _ := u.env.Client.Scheme().New(schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind))
	object, ok := blank.(client.Object)
	if !ok || json.Unmarshal(body, object) != nil {
		return nil
	}
	return object
}

func (u *upgrade) triggeredBy(object client.Object) (due []*trigger) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if reached := position(object); reached != "" {
		u.seen = append(u.seen, reached)
	}
	for _, candidate := range u.triggers {
		if !candidate.fired && candidate.matches(object) {
			candidate.fired, due = true, append(due, candidate)
		}
	}
	return due
}

// stopAt stops today's operator as soon as it has stored the position. The function that it returns waits for that.
func (u *upgrade) stopAt(wanted string) (wait func()) {
	stopped := make(chan struct{})
	u.after(at(wanted), func() {
		assert.NoError(u.t, u.env.Operator.StopOperator()) //nolint:testifylint // This is not the test's goroutine.
		close(stopped)
	})
	return func() {
		select {
		case <-stopped:
		case <-time.After(time.Hour):
			u.mu.Lock()
			defer u.mu.Unlock()
			u.t.Fatalf("today's operator never stored %q. Was a step renamed? It stored: %q", wanted, u.seen)
		}
	}
}

// roles returns what plays each role of a legend in this simulation.
func (u *upgrade) roles() map[string]string {
	ctx, c := u.t.Context(), u.env.Client
	roles := map[string]string{"cluster": u.env.Cluster().Status.UUID, "PV": u.data.PV, "volume": u.data.ID}
	for _, node := range u.nodes {
		worker, _, _ := strings.Cut(node.Spec.WorkerNode, ".")
		roles["node of "+worker], roles["StorageNode of "+worker] = node.Status.UUID, node.Name
	}
	var (
		pool       = &v1alpha1.StoragePool{ObjectMeta: harness.Meta(sandbox.ExamplePool)}
		nodeOp     = &v1alpha1.StorageNodeOps{ObjectMeta: harness.Meta(opName)}
		clusterOp  = &v1alpha1.StorageClusterOps{ObjectMeta: harness.Meta(opName)}
		restore    = &v1alpha1.BackupRestore{ObjectMeta: harness.Meta(opName)}
		migrations v1alpha1.VolumeMigrationList
		backups    v1alpha1.StorageBackupList
	)
	for _, object := range []client.Object{pool, nodeOp, clusterOp, restore} {
		require.NoError(u.t, client.IgnoreNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), object)))
	}
	require.NoError(u.t, c.List(ctx, &migrations))
	require.NoError(u.t, c.List(ctx, &backups))
	roles["pool"] = pool.Status.UUID
	roles["StorageNodeOps UID"], roles["StorageClusterOps UID"] = string(nodeOp.UID), string(clusterOp.UID)
	roles["BackupRestore UID"], roles["restored volume"] = string(restore.UID), restore.Status.RestoredLvolID
	for _, migration := range migrations.Items {
		roles["VolumeMigration UID"], roles["backend migration"] = string(migration.UID), migration.Status.MigrationUUID
		for _, job := range migration.Status.ValidationJobs {
			roles["validation Job"] = job.JobName
		}
	}
	for _, backup := range backups.Items {
		roles["snapshot"], roles["backend backup"] = backup.Status.SnapshotID, backup.Status.BackupID
	}
	return roles
}

// overwrite replaces what today's operator has stored with the moment's objects.
func (u *upgrade) overwrite(m *moment) {
	overwriteObject(u, m.NodeOp)
	overwriteObject(u, m.ClusterOp)
	overwriteObject(u, m.Migration)
	overwriteObject(u, m.Backup)
	overwriteObject(u, m.Restore)
	if m.Cluster != nil {
		cluster := u.env.Cluster()
		cluster.Status.Budget, cluster.Status.Drains = m.Cluster.Budget, m.Cluster.Drains
		cluster.Status.ActiveOpsRef = m.Cluster.ActiveOpsRef
		u.updateStatus(cluster)
	}
	for _, node := range u.env.StorageNodes() {
		node.Status.ActiveOpsRef = m.NodeLocks[node.Name]
		u.updateStatus(&node)
	}
	if m.WorkerAnnotations != nil {
		worker := harness.Machine(firstWorker)
		u.env.Edit(worker, func() {
			delete(worker.Annotations, v1alpha1.AnnotationStoppedNodes)
			maps.Copy(worker.Annotations, m.WorkerAnnotations)
		})
	}
	for key, value := range m.SetAnnotations {
		u.env.Annotate(&v1alpha1.StorageNodeSet{ObjectMeta: harness.Meta(sandbox.ExampleSet)}, key, value)
	}
}

// overwriteObject gives the object of that name the recorded spec, status, finalizers, labels and owners.
func overwriteObject[T any, P interface {
	*T
	client.Object
}](u *upgrade, recorded P) {
	if recorded == nil {
		return
	}
	stored := P(new(T))
	stored.SetNamespace(sandbox.Namespace)
	stored.SetName(recorded.GetName())
	u.env.Get(stored)
	recorded.SetNamespace(sandbox.Namespace)
	recorded.SetUID(stored.GetUID())
	recorded.SetResourceVersion(stored.GetResourceVersion())
	recorded.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	recorded.SetDeletionGracePeriodSeconds(stored.GetDeletionGracePeriodSeconds())
	withoutStatus := recorded.DeepCopyObject().(client.Object)
	require.NoError(u.t, u.env.Client.Update(u.t.Context(), withoutStatus))
	recorded.SetResourceVersion(withoutStatus.GetResourceVersion())
	u.updateStatus(recorded)
}

func (u *upgrade) updateStatus(object client.Object) {
	require.NoError(u.t, u.env.Client.Status().Update(u.t.Context(), object))
}
