package backend

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// fill writes one whole chunk for each letter of the pattern. A dot is zeros, a space is left alone.
func (r *rig) fill(m *mount, pattern string) {
	for i, letter := range []byte(strings.ReplaceAll(pattern, ".", "\x00")) {
		if letter != ' ' {
			_, err := m.WriteAt(bytes.Repeat([]byte{letter}, s3.ChunkSize), int64(i)*s3.ChunkSize)
			require.NoError(r.t, err)
		}
	}
}

// pattern reads a volume's first four chunks as fill writes them, or gives its status if that is not online.
func (r *rig) pattern(volume string) string {
	if status := read[volumeView](r, volume).Status; status != statusOnline {
		return status
	}
	content := make([]byte, 4*s3.ChunkSize)
	_, err := r.mount(volume).ReadAt(content, 0)
	require.NoError(r.t, err)
	return strings.ReplaceAll(letters(r.t, content), "\x00", ".")
}

func letters(t *testing.T, content []byte) string {
	var first []byte
	for chunk := range slices.Chunk(content, s3.ChunkSize) {
		require.Equal(t, s3.ChunkSize, bytes.Count(chunk, chunk[:1]))
		first = append(first, chunk[0])
	}
	return string(first)
}

func (r *rig) snapshotOf(m *mount) string {
	return r.create(m.path+"snapshots", `{"name": "s%d"}`, r.Stats().Effects["snapshot.create"])
}

func (r *rig) requestBackup(m *mount) string {
	return r.create(r.cluster+"backups/", `{"snapshot_id": %q}`, path.Base(r.snapshotOf(m)))
}

func (r *rig) backUpAfter(m *mount, pattern string) string {
	r.fill(m, pattern)
	backup := r.requestBackup(m)
	r.settle()
	return backup
}

func (r *rig) backupStatus(backup string) backupStatus { return read[backupView](r, backup).Status }

func (r *rig) askRestore(backup string) *httptest.ResponseRecorder {
	return r.send(http.MethodPost, r.cluster+"backups/restore", `{"backup_id": %q, "lvol_name": "r%d", "pool": "pool"}`,
		path.Base(backup), r.Stats().Effects["backup.restore"])
}

func (r *rig) requestRestore(backup string) (volume string) {
	reply := r.askRestore(backup)
	require.Equal(r.t, http.StatusAccepted, reply.Code, reply.Body)
	var ids map[string]string
	require.NoError(r.t, json.Unmarshal(reply.Body.Bytes(), &ids))
	return r.pool + "volumes/" + ids["lvol_id"] + "/"
}

func (r *rig) restored(backup string) string {
	volume := r.requestRestore(backup)
	r.settle()
	return r.pattern(volume)
}

func (r *rig) attachNewPolicy(m *mount, settings string) {
	id := r.must(http.MethodPost, r.cluster+"backups/backup-policies/", `{"name": "policy", %s}`, settings).Header().Get("X-Policy-Id")
	r.must(http.MethodPost, r.cluster+"backups/backup-policies/"+id+"/attach", `{"target_type": "lvol", "target_id": %q}`, path.Base(m.path))
}

// slowCycles makes hours cheap to pass.
func (r *rig) slowCycles() {
	timing := r.Timing()
	timing.Monitor, timing.Health, timing.AgentWait, timing.BackupPass = 5*time.Second, time.Minute, time.Hour, time.Minute
	r.SetTiming(timing)
}

func TestBackupsAreIncrementalAndOutliveTheirVolumeAndNode(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		first := r.backUpAfter(m, "aaa")
		full := r.Stats().S3BytesUploaded
		second := r.backUpAfter(m, "ab.")
		assert.InDelta(r.t, 3*s3.ChunkSize, full, 1024)
		assert.InDelta(r.t, s3.ChunkSize, r.Stats().S3BytesUploaded-full, 1024)

		r.fill(m, "zzzz")
		for _, s := range read[[]snapshotView](r, m.path+"snapshots") {
			r.must(http.MethodDelete, r.pool+"snapshots/"+s.ID+"/", "")
		}
		r.must(http.MethodDelete, m.path, "")
		r.settle()
		r.must(http.MethodDelete, r.node(0), "")
		r.settle()
		require.Equal(r.t, nodeRemoved, r.nodeView(0).Status)
		assert.Equal(r.t, "aaa.", r.restored(first))
		assert.Equal(r.t, "ab..", r.restored(second))
	})
}

func TestSnapshotsOfOneSecondAreLinkedBackwards(t *testing.T) {
	for pause, want := range map[time.Duration]string{time.Second: "abc.", 0: "aac."} {
		withRig(t, layout{}, func(r *rig) {
			m := r.mountOn(0)
			r.backUpAfter(m, "aa")
			r.pass(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
			r.fill(m, " b")
			r.snapshotOf(m)
			r.pass(pause)
			assert.Equal(r.t, want, r.restored(r.backUpAfter(m, "  c")))
		})
	}
}

func TestAMergeKeepsTheNextBackupAndFailsARestoreThatOverlapsIt(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.slowCycles()
		m := r.mountOn(0)
		first, second, third := r.backUpAfter(m, "aaaa"), r.backUpAfter(m, " b."), r.backUpAfter(m, "c")
		r.attachNewPolicy(m, `"age": "1h"`)
		r.HoldRestores(true)
		overlapping := r.requestRestore(third)
		r.settle()
		require.Equal(r.t, statusRestoring, r.pattern(overlapping))
		require.Equal(r.t, backupCompleted, r.backupStatus(first))

		r.pass(65 * time.Minute)
		r.HoldRestores(false)
		r.settle()
		assert.Equal(r.t, statusRestoreFailed, r.pattern(overlapping))
		assert.Equal(r.t, backupMerged, r.backupStatus(second))
		assert.Contains(r.t, r.askRestore(first).Body.String(), "Incomplete backups in chain")
		assert.Equal(r.t, "cb.a", r.restored(third), "retention always leaves one")
		assert.Equal(r.t, 2, r.Stats().Effects["backup.fold"])
	})
}

func TestCorruptionFailsEveryRestoreThatNeedsTheObject(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		sound, unchanged := r.backUpAfter(m, "aa"), r.backUpAfter(m, "")
		damaged, later := r.backUpAfter(m, " b"), r.backUpAfter(m, "  c")
		require.NoError(r.t, r.CorruptBackup(r.t.Context(), path.Base(damaged)))
		assert.Equal(r.t, statusRestoreFailed, r.restored(damaged))
		assert.Equal(r.t, statusRestoreFailed, r.restored(later))
		assert.Equal(r.t, "aa..", r.restored(unchanged))

		require.NoError(r.t, r.CorruptBackup(r.t.Context(), path.Base(unchanged)))
		assert.Equal(r.t, statusRestoreFailed, r.restored(unchanged))
		assert.Equal(r.t, "aa..", r.restored(sound))
	})
}

func TestAnOutageDelaysABackupAndThenFailsIt(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.fill(m, "a")
		r.SetS3Down(true)
		delayed := r.requestBackup(m)
		r.pass(3 * r.Timing().Retry)
		require.Equal(r.t, backupPending, r.backupStatus(delayed))
		r.SetS3Down(false)
		r.settle()
		require.Equal(r.t, "a...", r.restored(delayed))

		r.SetS3Down(true)
		assert.Equal(r.t, backupFailed, r.backupStatus(r.backUpAfter(m, " b")))
		assert.Equal(r.t, statusRestoreFailed, r.restored(delayed))
		r.ClearFaults()
		assert.Equal(r.t, "abc.", r.restored(r.backUpAfter(m, "  c")))
		assert.Equal(r.t, 3, r.Stats().Effects["backup.complete"], "the failed backup's snapshot is made up")
	})
}

func TestABackupThatBuildsOnAFailingOneCannotBeRestored(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.FailBackups(1)
		r.requestBackup(m)
		second := r.backUpAfter(m, "a")
		assert.Equal(r.t, backupCompleted, r.backupStatus(second))
		assert.Contains(r.t, r.askRestore(second).Body.String(), "Incomplete backups in chain")
	})
}

func TestAHeldBackupTimesOutAfterFourHours(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		r.slowCycles()
		r.HoldBackups(true)
		held := r.backUpAfter(r.mountOn(0), "a")
		require.Equal(r.t, backupInProgress, r.backupStatus(held))
		r.pass(4*time.Hour + time.Second)
		r.settle()
		assert.Equal(r.t, backupFailed, r.backupStatus(held))
	})
}

func TestWithoutAConfigurationABackupIsAcceptedAndFails(t *testing.T) {
	withRig(t, layout{withoutBackups: true}, func(r *rig) {
		assert.Equal(r.t, backupFailed, r.backupStatus(r.backUpAfter(r.mountOn(0), "a")))
	})
}

func TestDeletingBackupsTakesAllOfOneVolumeFromS3(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		r.backUpAfter(m, "a")
		other := r.backUpAfter(r.mountOn(1), "o")
		r.HoldRestores(true)
		overlapping := r.requestRestore(r.backUpAfter(m, "b"))
		r.must(http.MethodDelete, m.path+"backups", "")
		r.settle()
		r.HoldRestores(false)
		assert.Equal(r.t, "o...", r.restored(other))
		assert.Equal(r.t, statusRestoreFailed, r.pattern(overlapping))
		assert.Empty(r.t, read[[]backupView](r, m.path+"backups"))
	})
}

func TestTheBackendsOwnScheduleKeepsElevenQuarterHours(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		const runs = 30
		r.slowCycles()
		m := r.mountOn(0)
		r.attachNewPolicy(m, `"schedule": "15m,4 60m,11 24h,7"`)
		r.pass((runs-1)*15*time.Minute + 5*time.Minute)
		var kept []int
		newestFirst := read[[]backupView](r, m.path+"backups")
		for _, k := range newestFirst {
			assert.Equal(r.t, fmt.Sprintf("auto_v0_%d", k.Created), k.SnapshotName)
			if k.Status == backupCompleted {
				kept = append(kept, int(newestFirst[0].Created-k.Created)/60)
			}
		}
		assert.Equal(r.t, []int{0, 15, 30, 45, 60, 75, 90, 105, 120, 135, 150}, kept)
		assert.Len(r.t, read[[]snapshotView](r, m.path+"snapshots"), runs)
	})
}

func TestBackupsAskedForAtOnceShareANumberAndMixTheirData(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		require.NoError(r.t, r.AddOldBackups(path.Base(r.cluster), 700))
		var made [2]string
		var requests sync.WaitGroup
		for i, pattern := range []string{"aa", "bb"} {
			m := r.mountOn(i)
			r.fill(m, pattern)
			snapshot := path.Base(r.snapshotOf(m))
			requests.Go(func() { made[i] = r.create(r.cluster+"backups/", `{"snapshot_id": %q}`, snapshot) })
		}
		requests.Wait()
		r.settle()
		began := time.Now()
		assert.Equal(r.t, read[backupView](r, made[0]).Link, read[backupView](r, made[1]).Link)
		assert.InDelta(r.t, 2*0.021, time.Since(began).Seconds(), 0.001, "each look-up reads all records")
		assert.Equal(r.t, r.restored(made[0]), r.restored(made[1]))
	})
}

func TestTheBackupsOfACloneAndItsParentLeaveDataOut(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		parent := r.mountOn(0)
		r.backUpAfter(parent, "a")
		r.fill(parent, " b")
		clone := r.mount(r.create(r.pool+"volumes/", `{"name": "clone", "snapshot_id": %q}`, path.Base(r.snapshotOf(parent))))
		r.backUpAfter(clone, "  c")
		assert.Equal(r.t, ".b.d", r.restored(r.backUpAfter(clone, "   d")), "the clone holds abcd")
		assert.Equal(r.t, ".bp.", r.restored(r.backUpAfter(parent, "  p")), "the parent holds abp.")
	})
}

func TestBackupsMadeOnARemovedNodeAreNeverMerged(t *testing.T) {
	withRig(t, layout{}, func(r *rig) {
		m := r.mountOn(0)
		for range 2 {
			r.backUpAfter(m, "a")
		}
		m.mounted = false
		migration, _ := r.prepare(m, 1)
		r.finish(migration)
		r.must(http.MethodDelete, r.node(0), "")
		r.settle()
		require.Equal(r.t, nodeRemoved, r.nodeView(0).Status)
		r.attachNewPolicy(m, `"versions": 1`)
		r.pass(time.Minute)
		assert.Zero(r.t, r.Stats().Effects["backup.fold"])
	})
}
