// Package workload writes to volumes without pause and then proves that every acknowledged write
// is still there.
package workload

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
)

// Report counts a run's work, over all its volumes.
type Report struct {
	// BytesWritten is the size of all acknowledged writes.
	BytesWritten int64 `json:"bytesWritten"`
	// BytesVerified is how much of that was read back intact. Each block is checked once: before it
	// is overwritten, or at the end. So after a clean run it equals BytesWritten.
	BytesVerified int64 `json:"bytesVerified"`
	IOErrors      int   `json:"ioErrors"`
	// Mismatches counts blocks that came back damaged, stale or misplaced.
	Mismatches int `json:"mismatches"`
}

// Run is a workload in progress.
type Run struct {
	writers []*writer
	cancel  context.CancelFunc
	running sync.WaitGroup
	stop    func() (Report, error)
}

// Device is an open volume.
type Device interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() int64
}

// Source says how a workload reaches its volumes, and how often it writes.
type Source struct {
	Open func(ctx context.Context, name string) (Device, error)
	// Pause returns when the next write is due, or ctx has ended.
	Pause func(ctx context.Context)
}

// pace leaves a small machine to the cluster under test, yet no outage slips between two writes.
const pace = 10 * time.Millisecond

// NBD opens volumes by their NBD URL.
var NBD = Source{
	Open: func(ctx context.Context, url string) (Device, error) { return nbd.Dial(ctx, url) },
	Pause: func(ctx context.Context) {
		select {
		case <-ctx.Done():
		case <-time.After(pace):
		}
	},
}

// Start opens each volume and writes to it until Stop is called or ctx ends. It overwrites the start
// of each volume.
func (s Source) Start(ctx context.Context, names []string) (*Run, error) {
	if len(names) == 0 {
		return nil, errors.New("the workload needs at least one volume")
	}
	run := &Run{}
	for _, name := range names {
		volume, err := s.Open(ctx, name)
		if err != nil {
			return nil, errors.Join(err, run.hangUp())
		}
		run.writers = append(run.writers, newWriter(name, volume))
		if volume.Size() < blockSize {
			return nil, errors.Join(fmt.Errorf("%s is smaller than one block of %d bytes", name, blockSize), run.hangUp())
		}
	}
	ctx, run.cancel = context.WithCancel(ctx)
	run.stop = sync.OnceValues(run.finish)
	for _, w := range run.writers {
		run.running.Go(func() { w.run(ctx, s.Pause) })
	}
	return run, nil
}

// Progress returns the counts so far.
func (r *Run) Progress() Report {
	var sum Report
	for _, w := range r.writers {
		part, _ := w.result()
		sum.BytesWritten += part.BytesWritten
		sum.BytesVerified += part.BytesVerified
		sum.IOErrors += part.IOErrors
		sum.Mismatches += part.Mismatches
	}
	return sum
}

// Stop ends the writing and reads back every acknowledged block. The report is always complete.
// The error is nil only if there was no I/O error and no mismatch; it names each volume's first.
func (r *Run) Stop() (Report, error) { return r.stop() }

func (r *Run) finish() (Report, error) {
	r.cancel()
	r.running.Wait()
	var problems []error
	for _, w := range r.writers {
		w.verifyAll()
		_, err := w.result()
		problems = append(problems, err)
	}
	return r.Progress(), errors.Join(append(problems, r.hangUp())...)
}

func (r *Run) hangUp() error {
	var problems []error
	for _, w := range r.writers {
		problems = append(problems, w.volume.Close())
	}
	return errors.Join(problems...)
}
