package backup_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func newPool(name string) *v1alpha1.StoragePool {
	return &v1alpha1.StoragePool{ObjectMeta: harness.Meta(name), Spec: v1alpha1.StoragePoolSpec{ClusterName: sandbox.ExampleCluster}}
}

func classOf(pool *v1alpha1.StoragePool) string {
	return strings.TrimSuffix(sandbox.ExampleClass, sandbox.ExamplePool) + pool.Name
}

func TestRestoreWithABadSpecChangesNothing(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		shop := filledVolumeIn(env, "shop", data)
		good := env.BackUp("good", shop)
		effects := env.Effects()
		for _, bad := range []struct {
			want string
			edit func(*v1alpha1.BackupRestoreSpec)
		}{
			{"the backup needs 1Gi", func(s *v1alpha1.BackupRestoreSpec) {
				s.PVCTemplate.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1G")
			}},
			{"never touches one", func(s *v1alpha1.BackupRestoreSpec) { s.PVCTemplate.Metadata.Name = shop.Name }},
			{"spec.pvcTemplate:", func(s *v1alpha1.BackupRestoreSpec) { s.PVCTemplate.Metadata.Name = "Not_A_Name" }},
			{"spec.targetPool", func(s *v1alpha1.BackupRestoreSpec) { s.TargetPool = "typo" }},
			{"spec.targetNode", func(s *v1alpha1.BackupRestoreSpec) { s.TargetNode = "typo" }},
			{"spec.clusterName", func(s *v1alpha1.BackupRestoreSpec) { s.ClusterName = "other" }},
		} {
			restore := harness.Restore("", good)
			restore.GenerateName = "bad-"
			bad.edit(&restore.Spec)
			env.Create(restore)
			env.RestoreEnds(restore, v1alpha1.RestoreFailed)
			assert.Contains(t, restore.Status.Message, bad.want)
		}
		assert.Empty(t, effects())
	})
}

func TestARestoreKnowsItsOwnPVCFromALateRequest(t *testing.T) {
	var repeat atomic.Bool
	options := sim.WithVolumes(1)
	options.WrapKubernetes = func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			resource, _ := harness.Resource(r)
			creates := r.Method == http.MethodPost && resource == "persistentvolumeclaims" && !r.URL.Query().Has("dryRun")
			if creates && repeat.Swap(false) {
				body, _ := io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(httptest.NewRecorder(), r)
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
			next.ServeHTTP(w, r)
		})
	}
	sim.Run(t, options, func(t *testing.T, env *sim.Env) {
		restore := harness.Restore("back", env.BackUp("good", env.Volumes[0]))
		repeat.Store(true)
		env.Create(restore)
		env.RestoreEnds(restore, v1alpha1.RestoreDone)
		assert.False(t, repeat.Load())
	})
}

func TestRestoreGoesToThePoolNodeAndSizeAskedFor(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, mebibyte)
		shop := filledVolumeIn(env, "shop", data)
		pool := newPool("spare")
		env.Create(pool)
		env.WaitFor(pool, func() bool { return pool.Status.UUID != "" })
		backup := harness.Backup("across", shop)
		backup.Namespace, backup.Spec.PVCRef.Namespace = sandbox.Namespace, shop.Namespace
		restore, node := harness.Restore("elsewhere", backup), env.Elsewhere(shop).Status.UUID
		restore.Spec.TargetPool, restore.Spec.TargetNode = pool.Name, strings.ToUpper(node)
		restore.Spec.PVCTemplate.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
		env.Create(restore, backup)
		restored := env.Restored(restore)
		env.RequireData(restored, data)
		var volume struct{ Size int64 }
		env.REST(http.MethodGet, harness.VolumePath(restored)+"/", nil, &volume)
		assert.Equal(t, []any{pool.Status.UUID, node, int64(2 << 30)}, []any{restored.Pool, env.NodeOf(restored), volume.Size})

		pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: restored.PV}}
		source := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: shop.PV}}
		env.Get(pv)
		env.Get(source)
		assert.Equal(t, []string{"xfs", classOf(pool)}, []string{pv.Spec.CSI.FSType, pv.Spec.StorageClassName})
		for key := range source.Spec.CSI.VolumeAttributes {
			assert.Contains(t, pv.Spec.CSI.VolumeAttributes, key)
		}
	})
}

func TestRestoreThatIsDeletedLeavesNoVolume(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		backup := env.BackUp("source", filledVolume(env, "source", harness.Pattern(1, block)))
		env.Backend.HoldRestores(true)
		restore, effects := harness.Restore("cancelled", backup), env.Effects()
		env.Create(restore)
		env.WaitFor(restore, func() bool { return restore.Status.RestoredLvolID != "" })
		env.Delete(restore)
		env.Backend.HoldRestores(false)
		env.WaitGone(restore)
		assert.Equal(t, 1, effects()["volume.delete"])
	})
}

func TestRestoreThatTheBackendAbandonsIsNotHandedOverEmpty(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		backup := env.BackUp("whole", filledVolume(env, "whole", data))
		env.Backend.AbandonRestores(1)
		abandoned := harness.Restore("abandoned", backup)
		env.Create(abandoned)
		env.RequireData(env.Restored(abandoned), data)
	})
}

// A standby's restart sets the volume online in the middle of the copy.
func TestRestoreIsRepeatedIfAStandbyRestartsDuringTheCopy(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(_ *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		backup := env.BackUp("whole", filledVolume(env, "whole", data))
		env.Backend.HoldRestores(true)
		disturbed := harness.Restore("disturbed", backup)
		env.Create(disturbed)
		env.WaitFor(disturbed, func() bool { return len(disturbed.Status.ServingNodes) > 1 })
		nodes := env.StorageNodes()
		standby := slices.IndexFunc(nodes, func(n v1alpha1.StorageNode) bool {
			return n.Status.UUID == disturbed.Status.ServingNodes[1]
		})
		env.Run(harness.Op("restart-standby", v1alpha1.ActionRestart, nodes[standby]))
		env.WaitForEvent(disturbed, v1alpha1.EventRestoreRepeated)
		env.Backend.HoldRestores(false)
		env.RequireData(env.Restored(disturbed), data)
	})
}

func TestRestoreOfARestrictedVolumeNeedsAPoolThatNamesItsWorkers(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data, private, vault := harness.Pattern(1, block), newPool("private"), newPool("vault")
		for i, pool := range []*v1alpha1.StoragePool{private, vault} {
			pool.Spec.DHCHAP, pool.Spec.AllowedNodes = new(true), []string{harness.Worker(i + 1)}
			env.Create(pool)
			env.WaitFor(pool, func() bool { return meta.IsStatusConditionTrue(pool.Status.Conditions, v1alpha1.ConditionReady) })
		}
		volume := env.AddVolume("secret", harness.VolumeOptions{Class: classOf(private), NoPod: true})
		env.Write(volume, 0, data)
		backup, effects := env.BackUp("secret", volume), env.Effects()

		open := harness.Restore("secret-in-the-open", backup)
		open.Spec.TargetPool = sandbox.ExamplePool
		env.Create(open)
		env.RestoreEnds(open, v1alpha1.RestoreFailed)
		assert.Contains(t, open.Status.Message, "a pool with dhchap")
		assert.Zero(t, effects()["backup.restore"])

		t.Log("the remedy works")
		restricted := harness.Restore("secret-in-the-vault", backup)
		restricted.Spec.TargetPool = vault.Name
		env.Create(restricted)
		env.RequireData(env.Restored(restricted), data)
		assert.Equal(t, 1, effects()["backup.restore"])
	})
}
