package backup_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

func getPV(env *sim.Env, volume harness.Volume) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.PV}}
	env.Get(pv)
	return pv
}

// addClass creates a class of the example's pool that differs from the pool's own in every way that a restore must keep.
func addClass(env *sim.Env, name string, parameters map[string]string) *storagev1.StorageClass {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: sandbox.ExampleClass}}
	env.Get(class)
	class.ObjectMeta, class.ReclaimPolicy = metav1.ObjectMeta{Name: name}, new(corev1.PersistentVolumeReclaimRetain)
	maps.Copy(class.Parameters, map[string]string{"csi.storage.k8s.io/fstype": "ext4", "qos_rw_iops": "4000"})
	maps.Copy(class.Parameters, parameters)
	env.Create(class)
	return class
}

func iopsOf(env *sim.Env, volume harness.Volume) int {
	var record struct {
		IOPS int `json:"max_rw_iops"`
	}
	env.REST(http.MethodGet, harness.VolumePath(volume)+"/", nil, &record)
	return record.IOPS
}

// fromBackup returns a PVC that asks to be filled from a backup.
func fromBackup(name string, backup *v1alpha1.StorageBackup, class string) *corev1.PersistentVolumeClaim {
	spec := harness.Restore(name, backup).Spec.PVCTemplate.Spec
	spec.StorageClassName, spec.AccessModes = &class, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	spec.DataSourceRef = &corev1.TypedObjectReference{APIGroup: &v1alpha1.GroupVersion.Group, Kind: "StorageBackup", Name: backup.Name}
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: backup.Namespace, Name: name}, Spec: spec}
}

func TestARestoredPVCIsThePVCThatWasBackedUp(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data, class := harness.Pattern(1, block), addClass(env, "precious", map[string]string{"encryption": "True", "crypto_key1": "secret"})
		env.Create(harness.Namespace("shop"), backupPolicy("hourly", "1h,2"))
		volume := env.AddVolume("db", harness.VolumeOptions{Namespace: "shop", Class: class.Name, NoPod: true})
		env.Write(volume, 0, data)
		pvc, pv := harness.PVC(volume), getPV(env, volume)
		env.Edit(pv, func() { pv.Spec.MountOptions = []string{"noatime"} })
		env.Edit(pvc, func() {
			pvc.Labels, pvc.Annotations[v1alpha1.AnnotationBackupPolicy] = map[string]string{"tier": "gold"}, "hourly"
		})
		backup := env.BackUp("db", volume)
		assert.NotContains(t, backup.Status.PVC.Parameters, "crypto_key1")

		t.Log("neither the PVC nor its class is needed")
		env.Delete(pvc)
		env.WaitGone(pvc)
		env.Delete(class)
		restore := harness.Restore("db", backup)
		restore.Spec.PVCTemplate.Spec = corev1.PersistentVolumeClaimSpec{}
		env.Create(restore)
		restored := env.Restored(restore)
		env.RequireData(restored, data)
		newPVC, newPV := getPVC(env, restored), getPV(env, restored)
		assert.Equal(t, pvc.Labels, newPVC.Labels)
		newPVC.Spec.VolumeName = pvc.Spec.VolumeName
		assert.True(t, equality.Semantic.DeepEqual(pvc.Spec, newPVC.Spec), "%+v", newPVC.Spec)
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, newPV.Spec.PersistentVolumeReclaimPolicy)
		assert.Equal(t, []string{"noatime"}, newPV.Spec.MountOptions)
		assert.Equal(t, []string{"ext4", "True"}, []string{newPV.Spec.CSI.FSType, newPV.Spec.CSI.VolumeAttributes["encryption"]})
		assert.Equal(t, 4000, iopsOf(env, restored))

		t.Log("it is protected as before, and goes by its name")
		chain := harness.Chain(restored)
		env.WaitFor(chain, func() bool { return chain.Status.RestorePoints == 1 && chain.Status.Policy == "simplyblock/hourly" })
		env.AddPod("db", restored, harness.Worker(1))
		plan := env.RunPlugin(t.Context(), "", "plan", "remove", env.NodeOf(restored), "-o", "json").Stdout
		assert.Contains(t, plan, "shop/db")
		assert.NotContains(t, plan, restored.PV)
	})
}

func TestARestoreIntoAnotherClassFollowsThatClass(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		backup := env.BackUp("db", filledVolume(env, "db", harness.Pattern(1, block)))
		restore := harness.Restore("kept", backup)
		restore.Spec.PVCTemplate.Spec.StorageClassName = &addClass(env, "precious", nil).Name
		env.Create(restore)
		restored := env.Restored(restore)
		pv := getPV(env, restored)
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, pv.Spec.PersistentVolumeReclaimPolicy)
		assert.Equal(t, []string{"precious", "xfs"}, []string{pv.Spec.StorageClassName, pv.Spec.CSI.FSType}, "the filesystem is the data's")
		assert.Equal(t, 4000, iopsOf(env, restored))

		promised := harness.Restore("promised", backup)
		promised.Spec.PVCTemplate.Spec.StorageClassName = &addClass(env, "secret", map[string]string{"encryption": "True"}).Name
		env.Create(promised)
		env.RestoreEnds(promised, v1alpha1.RestoreFailed)
		assert.Contains(t, promised.Status.Message, "is not encrypted")
	})
}

func TestARestoreHoldsItsPVCsNameUntilTheDataIsThere(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		backup := env.BackUp("db", filledVolume(env, "source", data))
		env.Backend.HoldRestores(true)
		begin := func(name, pvc string) (*v1alpha1.BackupRestore, *corev1.PersistentVolumeClaim) {
			restore := harness.Restore(name, backup)
			restore.Spec.PVCTemplate.Metadata.Name = pvc
			env.Create(restore)
			env.WaitFor(restore, func() bool { return restore.Status.RestoredLvolID != "" })
			return restore, getPVC(env, harness.Volume{Namespace: sandbox.Namespace, Name: pvc})
		}
		unwanted, unwantedPVC := begin("unwanted", "unwanted")
		first, pvc := begin("first", "data-db-0")
		assert.Equal(t, corev1.ClaimPending, pvc.Status.Phase)

		rival := harness.Restore("data-db-0", backup)
		env.Create(rival)
		env.RestoreEnds(rival, v1alpha1.RestoreFailed)

		t.Log("a PVC that a pod waits for outlives its restore, and the next one fills it")
		env.Create(sandbox.Consumer("db-0", client.ObjectKeyFromObject(pvc), ""))
		env.Pass(time.Second)
		env.Delete(first)
		env.Delete(unwanted)
		env.WaitGone(unwantedPVC)
		second, same := begin("second", pvc.Name)
		assert.Equal(t, pvc.UID, same.UID)
		env.Backend.HoldRestores(false)
		env.RequireData(env.Restored(second), data)
	})
}

func TestAPVCIsFilledFromTheBackupThatItNames(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		data := harness.Pattern(1, block)
		source := filledVolumeIn(env, "shop", data)
		backup := harness.Backup("later", source)
		pvc := fromBackup("copy", backup, sandbox.ExampleClass)
		pvc.Annotations = map[string]string{csi.AnnotationSelectedWorker: harness.Worker(1)}
		pvc.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("3Gi")
		env.Create(pvc)
		assert.Contains(t, env.WaitForEvent(pvc, "PopulationFailed").Message, "not in this namespace")
		env.Create(backup)
		filled := env.VolumeOf("shop", "copy")
		env.RequireData(filled, data)

		t.Log("the filesystem grows at the first mount")
		assert.Equal(t, "1Gi", getPVC(env, filled).Status.Capacity.Storage().String())
		env.AddPod("app", filled, harness.Worker(1))
		env.WaitFor(pvc, func() bool { return pvc.Status.Capacity.Storage().String() == "3Gi" })

		t.Log("one that cannot be filled says why, and stays unbound")
		small, foreign := fromBackup("small", backup, sandbox.ExampleClass), fromBackup("foreign", backup, "standard")
		small.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("500Mi")
		env.Create(small, foreign)
		assert.Contains(t, env.WaitForEvent(small, "PopulationFailed").Message, "needs 1Gi")
		assert.Contains(t, env.WaitForEvent(foreign, "PopulationFailed").Message, sandbox.ExampleClass)
	})
}

func TestATenantRestoresOnlyIntoItsNamespaceAndOfferedPools(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		volume := filledVolumeIn(env, "shop", harness.Pattern(1, block))
		backup := env.BackUp("db", volume)
		env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/storage-pools/", map[string]string{"name": "hidden"}, nil)
		effects := env.Effects()
		edits := map[string]func(*v1alpha1.BackupRestoreSpec){
			"no StorageClass offers":     func(s *v1alpha1.BackupRestoreSpec) { s.TargetPool = "hidden" },
			"the backup's own pool":      func(s *v1alpha1.BackupRestoreSpec) { s.TargetPool, s.Test = "hidden", true },
			"choose a pool by its class": func(s *v1alpha1.BackupRestoreSpec) { s.TargetPool = "typo" },
			"may name another":           func(s *v1alpha1.BackupRestoreSpec) { s.PVCTemplate.Metadata.Namespace = "default" },
		}
		for _, want := range slices.Sorted(maps.Keys(edits)) {
			restore := harness.Restore(fmt.Sprint("r", len(want)), backup)
			edits[want](&restore.Spec)
			env.Create(restore)
			env.RestoreEnds(restore, v1alpha1.RestoreFailed)
			assert.Contains(t, restore.Status.Message, want)
			env.Delete(restore)
			env.WaitGone(restore)
		}
		assert.Empty(t, effects())
	})
}
