package nbd

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/test/prereq"
)

const (
	diskSize = 1 << 20
	diskName = "default/data-0"
)

// disk is a Device in memory. It panics on an access outside its bounds.
type disk struct {
	data   []byte
	broken bool
	open   int
}

func (d *disk) Size() int64  { return int64(len(d.data)) }
func (d *disk) Flush() error { return nil }
func (d *disk) Close() error { return nil }

func (d *disk) ReadAt(p []byte, offset int64) (int, error) {
	return copy(p, d.data[offset:offset+int64(len(p))]), nil
}

func (d *disk) WriteAt(p []byte, offset int64) (int, error) {
	if d.broken {
		return 0, errors.New("broken")
	}
	return copy(d.data[offset:offset+int64(len(p))], p), nil
}

// handle counts a disk's open handles.
type handle struct{ *disk }

func (h handle) Close() error {
	h.open--
	return nil
}

func serve(t *testing.T, d *disk) (base string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &Server{Open: func(name string) (Device, error) {
		if name != diskName {
			return nil, errors.New("no PVC " + name)
		}
		return d, nil
	}}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		assert.NoError(t, listener.Close())
		assert.NoError(t, <-served)
	})
	return "nbd://" + listener.Addr().String() + "/"
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestClientAndServer(t *testing.T) {
	client, err := Dial(t.Context(), serve(t, &disk{data: make([]byte, diskSize)})+diskName)
	require.NoError(t, err)
	assert.EqualValues(t, diskSize, client.Size())

	want, got := noise(100_000), make([]byte, 100_000)
	_, err = client.WriteAt(want, diskSize-1)
	require.ErrorIs(t, err, ErrNoSpace)
	_, err = client.ReadAt(got, -1)
	require.ErrorIs(t, err, ErrInvalid)

	_, err = client.WriteAt(want, 7)
	require.NoError(t, err)
	require.NoError(t, client.Flush())
	_, err = client.ReadAt(got, 7)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.NoError(t, client.Close())
}

func TestDeviceErrorKeepsTheConnection(t *testing.T) {
	// The client is left open, since the server must hang up on it to stop.
	client, err := Dial(t.Context(), serve(t, &disk{data: make([]byte, diskSize), broken: true})+diskName)
	require.NoError(t, err)
	_, err = client.WriteAt([]byte{1}, 0)
	require.ErrorIs(t, err, ErrIO)
	_, err = client.ReadAt([]byte{1}, 0)
	assert.NoError(t, err)
}

func TestDialSaysWhy(t *testing.T) {
	_, err := Dial(t.Context(), serve(t, &disk{})+"default/other")
	require.ErrorContains(t, err, "no PVC default/other")
	_, err = Dial(t.Context(), "default/other")
	assert.ErrorContains(t, err, "nbd://HOST:PORT/EXPORT")
}

func TestNbdcopy(t *testing.T) {
	nbdcopy := prereq.Program(t, "nbdcopy")
	url := serve(t, &disk{data: bytes.Repeat([]byte{0xff}, diskSize)}) + diskName
	want := noise(diskSize)
	clear(want[diskSize/4 : diskSize/2])
	in, out := filepath.Join(t.TempDir(), "in"), filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(in, want, 0o600))
	for _, args := range [][]string{{"--flush", in, url}, {url, out}} {
		output, err := exec.CommandContext(t.Context(), nbdcopy, args...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	got, err := os.ReadFile(out)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(want, got))
}

// FuzzServer checks that no input makes the server panic, leave the disk's bounds or leak a handle.
func FuzzServer(f *testing.F) {
	for _, opening := range [][]any{
		{uint32(flagNoZeroes), optionHeader{magicOption, optExportName, 1}, []byte("d")},
		{uint32(0), optionHeader{magicOption, optGo, 7}, uint32(1), []byte("d"), uint16(0)},
		{uint32(0), optionHeader{magicOption, optInfo, 7}, uint32(1), []byte("d"), uint16(0)},
		{uint32(0), optionHeader{magicOption, optGo, 6}, uint32(math.MaxUint32), uint16(0)},
	} {
		var script bytes.Buffer
		require.NoError(f, send(&script, append(opening,
			request{magicRequest, cmdFlagFUA, cmdWrite, 1, 0, 2}, []byte("hi"),
			request{magicRequest, 0, cmdRead, 2, math.MaxUint64, 2},
			request{magicRequest, 0, cmdWriteZeroes, 3, 0, 4096},
			request{magicRequest, 0, cmdWrite, 4, 0, math.MaxUint32},
		)...))
		f.Add(script.Bytes())
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		d := &disk{data: make([]byte, 4096)}
		server := &Server{Open: func(string) (Device, error) {
			d.open++
			return handle{d}, nil
		}}
		_ = server.serve(struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(script), io.Discard}, func() {})
		assert.Zero(t, d.open)
	})
}
