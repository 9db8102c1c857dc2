package workload

import (
	"errors"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/sandbox/nbd"
)

const span = 4 * blockSize

// disk is a volume in memory whose writes go through a function, which may spoil them.
type disk struct {
	mu     sync.Mutex
	data   [span]byte
	writes int
	store  func(nth int, to, from []byte) error
}

func (d *disk) Size() int64  { return span }
func (d *disk) Flush() error { return nil }
func (d *disk) Close() error { return nil }

func (d *disk) ReadAt(p []byte, offset int64) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return copy(p, d.data[offset:]), nil
}

func (d *disk) WriteAt(p []byte, offset int64) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.writes++
	return len(p), d.store(d.writes, d.data[offset:], p)
}

func serve(t *testing.T, d *disk) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	served := make(chan error)
	go func() {
		served <- (&nbd.Server{Open: func(string) (nbd.Device, error) { return d, nil }}).Serve(listener)
	}()
	t.Cleanup(func() { assert.NoError(t, errors.Join(listener.Close(), <-served)) })
	return "nbd://" + listener.Addr().String() + "/default/data"
}

func TestRunJudgesEveryWrite(t *testing.T) {
	for name, tc := range map[string]struct {
		sixthWrite           func(to, from []byte) error
		ioErrors, mismatches int
		complaint            string
	}{
		"stored":              {func(to, from []byte) error { copy(to, from); return nil }, 0, 0, ""},
		"one bit flipped":     {func(to, from []byte) error { copy(to, from); to[99] ^= 1; return nil }, 0, 1, "fails its checksum"},
		"acknowledged unkept": {func(_, _ []byte) error { return nil }, 0, 1, "holds another write, numbered 2"},
		"refused":             {func(_, _ []byte) error { return errors.New("no path") }, 1, 0, "input/output error"},
	} {
		t.Run(name, func(t *testing.T) {
			d := &disk{store: func(nth int, to, from []byte) error {
				if nth == 6 {
					return tc.sixthWrite(to, from)
				}
				copy(to, from)
				return nil
			}}
			run, err := NBD.Start(t.Context(), []string{serve(t, d)})
			require.NoError(t, err)
			// Three rounds, so that the sixth block has been overwritten by the end.
			require.Eventually(t, func() bool { return run.Progress().BytesWritten >= 3*span }, time.Minute, pace)

			report, err := run.Stop()
			assert.Equal(t, Report{
				BytesWritten: report.BytesWritten, BytesVerified: report.BytesWritten - int64(tc.mismatches)*blockSize,
				IOErrors: tc.ioErrors, Mismatches: tc.mismatches,
			}, report)
			if tc.complaint == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, tc.complaint)
			}
		})
	}
}

func TestStartNeedsEveryVolume(t *testing.T) {
	_, err := NBD.Start(t.Context(), nil)
	require.ErrorContains(t, err, "at least one volume")
	_, err = NBD.Start(t.Context(), []string{serve(t, &disk{}), "data-1"})
	assert.ErrorContains(t, err, `"data-1" is not an NBD address`)
}
