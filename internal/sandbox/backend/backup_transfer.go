package backend

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

const (
	transferRetries = 10
	transferTimeout = 4 * time.Hour
)

var (
	errNoBackupConfig = errors.New("the cluster was created without a backup_config")
	errS3Down         = errors.New("S3 is down")
)

type backupConfig struct {
	Endpoint        string `json:"local_endpoint"`
	AccessKeyID     string `json:"access_key_id"`
	SecretAccessKey string `json:"secret_access_key"`
}

// bucketOf returns the bucket of the source cluster, or with "" the cluster's own, in the cluster's S3 store.
func (b *Backend) bucketOf(c *cluster, source string) (*s3.Bucket, error) {
	if c.Backup == nil {
		return nil, errNoBackupConfig
	}
	source = cmp.Or(source, c.id)
	if c.buckets[source] == nil {
		target := s3.Target(*c.Backup)
		if target.Endpoint == "" {
			target = b.defaultS3
		}
		bucket, err := s3.Open(target, "simplyblock-backup-"+source, s3Link{b}, &b.uploaded)
		if err != nil {
			return nil, err
		}
		if c.buckets == nil {
			c.buckets = map[string]*s3.Bucket{}
		}
		c.buckets[source] = bucket
	}
	return c.buckets[source], nil
}

// s3Link is the network to S3, so that an outage works the same for every server.
type s3Link struct{ backend *Backend }

func (l s3Link) RoundTrip(r *http.Request) (*http.Response, error) {
	var down bool
	l.backend.locked(func() { down = l.backend.faults.s3Down })
	if !down {
		return l.backend.s3Transport.RoundTrip(r)
	}
	if r.Body != nil {
		_ = r.Body.Close()
	}
	return nil, errS3Down
}

// transfer is a task that works on S3: a backup, a restore or a merge.
type transfer struct {
	task     *task
	duration time.Duration
	success  string
	held     *bool // the fault that keeps it running, if there is one
	doomed   bool
	queued   func() bool            // optional: whether another task comes first
	running  func(on bool)          // optional
	move     func(*s3.Bucket) error // runs without the lock
	end      func(succeeded bool)   // is not called if the task is cancelled
}

func (t transfer) setRunning(on bool) {
	if t.task.status = taskSuspended; on {
		t.task.status = taskRunning
	}
	if t.running != nil {
		t.running(on)
	}
}

func (b *Backend) startTransfer(t transfer) {
	expiry := time.Now().Add(transferTimeout)
	b.later(t.duration, func(deadline time.Time) {
		if t.task.open() {
			t.setRunning(true)
			b.sleepUntil(deadline)
		}
		for t.task.open() {
			wait := b.attempt(t)
			if t.task.open() && time.Now().After(expiry) {
				t.task.finish("timeout")
			}
			if t.task.open() {
				b.sleep(wait)
			}
		}
		if !t.task.canceled {
			t.end(t.task.result == t.success)
		}
	})
}

// attempt finishes the task, or says how long to wait. A node that is away uses up its retries.
func (b *Backend) attempt(t transfer) (wait time.Duration) {
	n := t.task.node
	ready := n.is(nodeOnline) && n.serving
	switch t.setRunning(ready); {
	case !ready:
		if t.task.retries++; t.task.retries >= transferRetries {
			t.task.finish("max retry reached")
		}
		return b.timing.Retry
	case valueOf(t.held):
		return b.cycle()
	case t.queued != nil && t.queued():
		return shortestCycle
	}
	if t.doomed {
		t.task.finish("Backup failed on the data plane")
		return 0
	}
	bucket, err := b.bucketOf(n.cluster, n.source)
	if err == nil {
		b.unlocked(func() { err = t.move(bucket) })
	}
	switch {
	case !t.task.open():
	case err == nil:
		t.task.finish(t.success)
	case errors.Is(err, s3.ErrDamaged):
		t.task.finish(err.Error())
	case t.task.retries >= transferRetries:
		t.task.finish("max retry reached: " + err.Error())
	default:
		t.setRunning(false)
		t.task.result = err.Error()
		t.task.retries++
	}
	return b.timing.Retry
}
