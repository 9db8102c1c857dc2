// Package backup_test runs backups, restores and backup policies in the simulation.
package backup_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

const (
	block    = 4096
	mebibyte = 1 << 20
	day      = 24 * time.Hour
)

type backendBackup struct {
	SnapshotID string `json:"snapshot_id"`
	ID, Status string
	Volume     string `json:"lvol_id"`
}

func completedBackups(env *sim.Env, volume harness.Volume) (links []backendBackup) {
	env.REST(http.MethodGet, "/clusters/"+volume.ClusterID+"/backups/", nil, &links)
	return slices.DeleteFunc(links, func(b backendBackup) bool { return b.Volume != volume.ID || b.Status != "completed" })
}

func awaitSnapshots(env *sim.Env, volume harness.Volume, want ...string) {
	env.Eventually(func() error {
		if names := env.BackendNames(harness.VolumePath(volume) + "/snapshots"); !slices.Equal(names, want) {
			return fmt.Errorf("the volume has the snapshots %q", names)
		}
		return nil
	})
}

func deleteVolume(env *sim.Env, volume harness.Volume) {
	env.Delete(harness.PVC(volume))
	env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.PV}})
}

func getPVC(env *sim.Env, volume harness.Volume) *corev1.PersistentVolumeClaim {
	pvc := harness.PVC(volume)
	env.Get(pvc)
	return pvc
}

func filledVolume(env *sim.Env, name string, data []byte) harness.Volume {
	volume := env.AddVolume(name, harness.VolumeOptions{NoPod: true})
	env.Write(volume, 0, data)
	return volume
}

// filledVolumeIn is filledVolume for a PVC named db in a new namespace.
func filledVolumeIn(env *sim.Env, namespace string, data []byte) harness.Volume {
	env.Create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
	volume := env.AddVolume("db", harness.VolumeOptions{Namespace: namespace, NoPod: true})
	env.Write(volume, 0, data)
	return volume
}

func takeSnapshot(env *sim.Env, volume harness.Volume, name string) string {
	return path.Base(env.REST(http.MethodPost, harness.VolumePath(volume)+"/snapshots", map[string]string{"name": name}, nil))
}

// backUpInBackend makes a backup without the operator, and returns the object that it should appear as.
func backUpInBackend(env *sim.Env, volume harness.Volume) *v1alpha1.StorageBackup {
	snapshot := takeSnapshot(env, volume, fmt.Sprint("own-", env.Backend.Stats().Effects["snapshot.create"]))
	location := env.REST(http.MethodPost, "/clusters/"+volume.ClusterID+"/backups/", map[string]string{"snapshot_id": snapshot}, nil)
	return &v1alpha1.StorageBackup{ObjectMeta: harness.Meta(path.Base(location))}
}

type backendPolicy struct {
	Name     string `json:"name"`
	Schedule string `json:"schedule,omitempty"`
	Versions int    `json:"versions,omitempty"`
}

func policiesPath(volume harness.Volume) string {
	return "/clusters/" + volume.ClusterID + "/backups/backup-policies/"
}

func attachBackendPolicy(env *sim.Env, volume harness.Volume, policy backendPolicy) {
	list := policiesPath(volume)
	env.REST(http.MethodPost, list, policy, nil)
	var policies []struct{ ID, Name string }
	env.REST(http.MethodGet, list, nil, &policies)
	id := policies[slices.IndexFunc(policies, func(p struct{ ID, Name string }) bool { return p.Name == policy.Name })].ID
	env.REST(http.MethodPost, list+id+"/attach", map[string]string{"target_type": "lvol", "target_id": volume.ID}, nil)
}

// deleteBackupsInBackend deletes all of a volume's backups, as sbctl does.
func deleteBackupsInBackend(env *sim.Env, volume harness.Volume) {
	env.REST(http.MethodDelete, harness.PoolPath(volume)+"/volumes/"+volume.ID+"/backups", nil, nil)
}
