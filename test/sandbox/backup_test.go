package sandbox_test

import (
	"bytes"
	"fmt"
	"net/http"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/s3"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestBackupsOnTheEmbeddedS3(t *testing.T) {
	t.Parallel()
	backUpAndRestore(t, s3.Target{})
}

func TestBackupsOnSeaweedFS(t *testing.T) {
	t.Parallel()
	backUpAndRestore(t, harness.SeaweedFS(t))
}

// backUpAndRestore drives the backend by hand. The operator only passes the S3 settings on.
func backUpAndRestore(t *testing.T, target s3.Target) {
	clock := clocktesting.NewFakeClock(time.Now())
	env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{Workers: sandbox.MinExampleWorkers, S3: target, Clock: clock}})
	b := newBackupRig(t, env)
	a := bytes.Repeat([]byte("a"), 4*s3.ChunkSize)
	ab := append([]byte("b"), a[1:]...)

	first := b.request("first", a)
	b.await(first, "completed")
	full := env.Backend.Stats().S3BytesUploaded
	clock.Step(2 * time.Hour)
	env.Backend.SetS3Down(true)
	second := b.request("second", ab)
	b.await(b.cluster+"/tasks/"+b.lastID(b.cluster+"/tasks/")+"/", "suspended")
	env.Backend.SetS3Down(false)
	b.await(second, "completed")
	assert.InDelta(t, s3.ChunkSize, env.Backend.Stats().S3BytesUploaded-full, 1024)
	assert.Equal(t, a, b.read(b.restore(first, "a", "online"), len(a)))
	assert.Equal(t, ab, b.read(b.restore(second, "ab", "online"), len(a)))

	var policies []struct{ ID string }
	env.REST(http.MethodPost, b.cluster+"/backups/backup-policies/", body{"name": "hour", "age": "1h"}, nil)
	env.REST(http.MethodGet, b.cluster+"/backups/backup-policies/", nil, &policies)
	env.REST(http.MethodPost, b.cluster+"/backups/backup-policies/"+policies[0].ID+"/attach", body{"target_type": "lvol", "target_id": b.volume}, nil)
	b.await(first, "merged")
	assert.Equal(t, ab, b.read(b.restore(second, "folded", "online"), len(a)))

	require.NoError(t, env.Backend.CorruptBackup(t.Context(), path.Base(second)))
	b.restore(second, "corrupt", "restore_failed")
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
	b.REST(http.MethodPost, b.cluster+"/backups/restore", body{"backup_id": path.Base(backup), "lvol_name": name, "pool": path.Base(b.pool)}, &reply)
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
