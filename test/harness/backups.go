package harness

import (
	"fmt"
	"math/rand/v2"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/csi"
)

// Backup returns a StorageBackup to create beside the volume's PVC.
func Backup(name string, volume Volume) *v1alpha1.StorageBackup {
	return &v1alpha1.StorageBackup{
		ObjectMeta: metav1.ObjectMeta{Namespace: volume.Namespace, Name: name},
		Spec:       v1alpha1.StorageBackupSpec{ClusterName: sandbox.ExampleCluster, PVCRef: &v1alpha1.PVCReference{Name: volume.Name}},
	}
}

// Restore returns a BackupRestore to create, whose PVC of 1Gi bears the same name.
func Restore(name string, backup *v1alpha1.StorageBackup) *v1alpha1.BackupRestore {
	return &v1alpha1.BackupRestore{
		ObjectMeta: metav1.ObjectMeta{Namespace: backup.Namespace, Name: name},
		Spec: v1alpha1.BackupRestoreSpec{
			ClusterName: sandbox.ExampleCluster, BackupRef: v1alpha1.BackupReference{Name: backup.Name},
			PVCTemplate: v1alpha1.PVCTemplate{Metadata: v1alpha1.PVCMetadata{Name: name}, Spec: corev1.PersistentVolumeClaimSpec{
				Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
			}},
		},
	}
}

// BackUp makes a backup and requires it to succeed.
func (e *Env) BackUp(name string, volume Volume) *v1alpha1.StorageBackup {
	e.t.Helper()
	backup := Backup(name, volume)
	e.Create(backup)
	e.BackupEnds(backup, v1alpha1.BackupDone)
	return backup
}

// BackUpAtOnce backs all the volumes up together, and then again after a change. It requires that no
// two backups share a number, and that the last of each volume restores that volume's own data.
func (e *Env) BackUpAtOnce(volumes []Volume) {
	e.t.Helper()
	const part = 256 << 10
	runs, data, numbers := make([]*v1alpha1.StorageBackup, len(volumes)), make([][]byte, len(volumes)), map[int64]string{}
	for round := range 2 {
		for i, volume := range volumes {
			data[i] = append(data[i], Pattern(2*i+round, part)...)
			e.Write(volume, 0, data[i])
			runs[i] = Backup(fmt.Sprint(volume.Name, "-round-", round), volume)
		}
		for _, run := range runs {
			e.Create(run)
		}
		for _, run := range runs {
			e.BackupEnds(run, v1alpha1.BackupDone)
			require.Empty(e.t, numbers[run.Status.S3ID], "it shares number %d with %s", run.Status.S3ID, run.Name)
			numbers[run.Status.S3ID] = run.Name
		}
	}
	restores := make([]*v1alpha1.BackupRestore, len(runs))
	for i, run := range runs {
		restores[i] = Restore(run.Name, run)
		e.Create(restores[i])
	}
	for i, restore := range restores {
		e.RequireData(e.Restored(restore), data[i])
	}
}

// BackupEnds waits for a backup to end, and requires the given phase.
func (e *Env) BackupEnds(backup *v1alpha1.StorageBackup, phase v1alpha1.BackupPhase) {
	e.t.Helper()
	e.WaitFor(backup, func() bool { return !backup.Status.Phase.Open() })
	require.Equal(e.t, phase, backup.Status.Phase, backup.Status.Message)
}

// RestoreEnds waits for a restore to end and clean up, and requires the given phase.
func (e *Env) RestoreEnds(restore *v1alpha1.BackupRestore, phase v1alpha1.RestorePhase) {
	e.t.Helper()
	e.WaitFor(restore, func() bool { return restore.Status.Phase.Final() && len(restore.Finalizers) == 0 })
	require.Equal(e.t, phase, restore.Status.Phase, restore.Status.Message)
}

// Restored requires a restore to succeed, and returns its PVC.
func (e *Env) Restored(restore *v1alpha1.BackupRestore) Volume {
	e.t.Helper()
	e.RestoreEnds(restore, v1alpha1.RestoreDone)
	return e.VolumeOf(restore.Status.PVCNamespace, restore.Status.PVCName)
}

// Pattern returns bytes that depend only on the seed.
func Pattern(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

// Write writes to a volume.
func (e *Env) Write(volume Volume, offset int64, data []byte) {
	e.t.Helper()
	device, err := e.source.Open(e.t.Context(), volume.URL)
	require.NoError(e.t, err)
	_, err = device.WriteAt(data, offset)
	require.NoError(e.t, err)
	require.NoError(e.t, device.Close())
}

// RequireData reads the start of a volume.
func (e *Env) RequireData(volume Volume, want []byte) {
	e.t.Helper()
	device, err := e.source.Open(e.t.Context(), volume.URL)
	require.NoError(e.t, err)
	data := make([]byte, len(want))
	_, err = device.ReadAt(data, 0)
	require.NoError(e.t, err)
	require.NoError(e.t, device.Close())
	require.True(e.t, string(want) == string(data), "PVC %s holds other data", volume.Name) //nolint:testifylint // A diff would be megabytes.
}

// Chain returns a volume's BackupChain to wait for.
func Chain(volume Volume) *v1alpha1.BackupChain {
	return &v1alpha1.BackupChain{ObjectMeta: Meta(volume.ID)}
}

// VolumeOf returns the volume of a PVC once that is bound.
func (e *Env) VolumeOf(namespace, name string) Volume {
	e.t.Helper()
	pvc := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	e.WaitFor(pvc, func() bool { return pvc.Status.Phase == corev1.ClaimBound })
	key := client.ObjectKeyFromObject(pvc)
	volume, err := csi.VolumeOf(e.t.Context(), e.Client, key)
	require.NoError(e.t, err)
	return Volume{Volume: volume, Namespace: namespace, Name: name, URL: e.Testbed.NBD + "/" + key.String()}
}

// Namespace names a namespace.
func Namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// AddApplication creates a namespace with the PVCs data and log, which have the label app=db, and a pod db that uses both.
func (e *Env) AddApplication(namespace string) (data, log Volume) {
	e.t.Helper()
	e.Create(Namespace(namespace))
	data = e.AddVolume("data", VolumeOptions{Namespace: namespace, NoPod: true})
	log = e.AddVolume("log", VolumeOptions{Namespace: namespace, NoPod: true})
	for _, pvc := range []*corev1.PersistentVolumeClaim{PVC(data), PVC(log)} {
		e.Edit(pvc, func() { pvc.Labels = map[string]string{"app": "db"} })
	}
	pod := sandbox.Consumer("db", client.ObjectKeyFromObject(PVC(data)), Worker(1))
	pod.Spec.Containers[0].VolumeMounts = append(pod.Spec.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "log", MountPath: "/log"})
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "log", VolumeSource: corev1.VolumeSource{
		PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: log.Name},
	}})
	e.Create(pod)
	e.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	return data, log
}

// ApplicationPolicy returns a BackupPolicy named db, without a schedule, for what AddApplication creates. hooks may be nil.
func ApplicationPolicy(namespace string, hooks *v1alpha1.BackupHooks) *v1alpha1.BackupPolicy {
	return &v1alpha1.BackupPolicy{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"},
		Spec: v1alpha1.BackupPolicySpec{
			ClusterName: sandbox.ExampleCluster, Hooks: hooks, Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}},
		},
	}
}

// Set returns a BackupSet to create.
func Set(name string, policy *v1alpha1.BackupPolicy) *v1alpha1.BackupSet {
	return &v1alpha1.BackupSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: policy.Namespace, Name: name},
		Spec:       v1alpha1.BackupSetSpec{ClusterName: policy.Spec.ClusterName, PolicyName: policy.Name},
	}
}

// SetEnds waits for a set to end and clean up, and requires the given phase.
func (e *Env) SetEnds(set *v1alpha1.BackupSet, phase v1alpha1.SetPhase) {
	e.t.Helper()
	e.WaitFor(set, func() bool { return set.Status.Phase.Final() && len(set.Finalizers) == 0 })
	require.Equal(e.t, phase, set.Status.Phase, set.Status.Message)
}
