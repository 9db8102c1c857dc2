package sandbox_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

func TestBackupsOnTheEmbeddedS3(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	backUpAndRestore(t, s3.Target{})
}

func TestBackupsOnSeaweedFS(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	backUpAndRestore(t, harness.SeaweedFS(t))
}

// backUpAndRestore drives the backend by hand, and then through the operator.
func backUpAndRestore(t *testing.T, target s3.Target) {
	env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{Workers: sandbox.MinExampleWorkers, S3: target}})
	b := newBackupRig(t, env)
	a := bytes.Repeat([]byte("a"), 4*s3.ChunkSize)
	ab := append([]byte("b"), a[1:]...)

	first := b.request("first", a)
	b.await(first, "completed")
	full := env.Backend.Stats().S3BytesUploaded
	awaitNextSecond(env)
	env.Backend.SetS3Down(true)
	second := b.request("second", ab)
	b.await(b.cluster+"/tasks/"+b.lastID(b.cluster+"/tasks/")+"/", "suspended")
	env.Backend.SetS3Down(false)
	b.await(second, "completed")
	assert.InDelta(t, s3.ChunkSize, env.Backend.Stats().S3BytesUploaded-full, 1024)
	assert.Equal(t, a, b.read(b.restore(first, "a", "online"), len(a)))
	assert.Equal(t, ab, b.read(b.restore(second, "ab", "online"), len(a)))

	var policies []struct{ ID string }
	env.REST(http.MethodPost, b.cluster+"/backups/backup-policies/", body{"name": "one", "versions": 1}, nil)
	env.REST(http.MethodGet, b.cluster+"/backups/backup-policies/", nil, &policies)
	env.REST(http.MethodPost, b.cluster+"/backups/backup-policies/"+policies[0].ID+"/attach",
		body{"target_type": "lvol", "target_id": b.volume}, nil)
	b.await(first, "merged")
	assert.Equal(t, ab, b.read(b.restore(second, "folded", "online"), len(a)))

	require.NoError(t, env.Backend.CorruptBackup(t.Context(), path.Base(second)))
	b.restore(second, "corrupt", "restore_failed")

	volume := env.AddVolume("db", harness.VolumeOptions{NoPod: true})
	env.Write(volume, 0, a)
	older := env.BackUp("older", volume)
	env.Write(volume, 0, ab[:s3.ChunkSize])
	restores := []*v1alpha1.BackupRestore{harness.Restore("older", older), harness.Restore("newer", env.BackUp("newer", volume))}
	env.Delete(harness.PVC(volume))
	env.WaitGone(&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: volume.PV}})
	env.Create(restores[0], restores[1])
	env.RequireData(env.Restored(restores[0]), a)
	env.RequireData(env.Restored(restores[1]), ab)
}

// awaitNextSecond lets the backend order the next snapshot after the last, since it dates them in whole seconds.
func awaitNextSecond(env *harness.Env) {
	second := time.Now().Unix()
	env.Eventually(func() error {
		if time.Now().Unix() == second {
			return errors.New("the second has not ended")
		}
		return nil
	})
}

type backupRig struct {
	*harness.Env
	t             *testing.T
	cluster, pool string // paths
	volume        string
}

func newBackupRig(t *testing.T, env *harness.Env) *backupRig {
	b := &backupRig{Env: env, t: t}
	b.cluster = "/clusters/" + b.lastID("/clusters/")
	b.pool = b.cluster + "/storage-pools/" + b.lastID(b.cluster+"/storage-pools/")
	env.REST(http.MethodPost, b.pool+"/volumes/?response-format=identifier", body{"name": "source", "size": "1GiB"}, &b.volume)
	return b
}

func (b *backupRig) lastID(list string) string {
	var items []struct{ ID string }
	b.REST(http.MethodGet, list, nil, &items)
	require.NotEmpty(b.t, items)
	return items[len(items)-1].ID
}

func (b *backupRig) open(volume string) *backend.Device {
	device, err := b.Backend.OpenVolume(volume, func() ([]backend.Path, bool) { return nil, false })
	require.NoError(b.t, err)
	b.t.Cleanup(func() { _ = device.Close() })
	return device
}

func (b *backupRig) read(volume string, length int) []byte {
	content := make([]byte, length)
	_, err := b.open(volume).ReadAt(content, 0)
	require.NoError(b.t, err)
	return content
}

// request writes the content, and returns the path of its backup.
func (b *backupRig) request(name string, content []byte) string {
	_, err := b.open(b.volume).WriteAt(content, 0)
	require.NoError(b.t, err)
	volume := b.pool + "/volumes/" + b.volume
	b.REST(http.MethodPost, volume+"/snapshots", body{"name": name, "backup": true}, nil)
	var newestFirst []struct{ ID string }
	b.REST(http.MethodGet, volume+"/backups", nil, &newestFirst)
	return b.cluster + "/backups/" + newestFirst[0].ID + "/"
}

func (b *backupRig) restore(backup, name, outcome string) (volume string) {
	var reply struct {
		ID string `json:"lvol_id"`
	}
	b.REST(http.MethodPost, b.cluster+"/backups/restore",
		body{"backup_id": path.Base(backup), "lvol_name": name, "pool": path.Base(b.pool)}, &reply)
	b.await(b.pool+"/volumes/"+reply.ID+"/", outcome)
	return reply.ID
}

func (b *backupRig) await(object, status string) {
	b.t.Helper()
	b.Eventually(func() error {
		var seen struct{ Status string }
		if b.REST(http.MethodGet, object, nil, &seen); seen.Status != status {
			return fmt.Errorf("%s is %s, not %s", object, seen.Status, status)
		}
		return nil
	})
}
