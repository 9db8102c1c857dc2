package backend

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ballast-storage/ballast/internal/sandbox/s3"
)

// Device is an open volume. Its I/O fails when simplyblock's would.
type Device struct {
	backend   *Backend
	volume    *volume
	file      *os.File
	connected func() (paths []Path, mounted bool)
}

// OpenVolume opens a volume's bytes. Before each I/O, and without the backend's lock, connected is
// asked whether a host uses the volume and which paths that host holds.
func (b *Backend) OpenVolume(id string, connected func() (paths []Path, mounted bool)) (*Device, error) {
	b.mu.Lock()
	defer b.unlock()
	v := b.volumes[id]
	if v == nil {
		return nil, fmt.Errorf("open volume %s: %w", id, ErrNoVolume)
	}
	file, err := b.openFile(id, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, fmt.Errorf("open volume %s: %w", id, err)
	}
	return &Device{backend: b, volume: v, file: file, connected: connected}, nil
}

// Size is the volume's present size in bytes.
func (d *Device) Size() int64 {
	d.backend.mu.Lock()
	defer d.backend.unlock()
	return d.volume.size
}

// ReadAt fills p. What was never written reads as zeros.
func (d *Device) ReadAt(p []byte, offset int64) (int, error) {
	if err := d.admit(offset, len(p)); err != nil {
		return 0, err
	}
	n, err := d.file.ReadAt(p, offset)
	if errors.Is(err, io.EOF) {
		clear(p[n:])
		return len(p), nil
	}
	return n, err
}

// WriteAt writes p.
func (d *Device) WriteAt(p []byte, offset int64) (int, error) {
	if err := d.admit(offset, len(p)); err != nil {
		return 0, err
	}
	return d.file.WriteAt(p, offset)
}

// Flush writes the volume's file through to disk.
func (d *Device) Flush() error {
	if err := d.admit(0, 0); err != nil {
		return err
	}
	return d.file.Sync()
}

// Close releases the file. The bytes stay.
func (d *Device) Close() error { return d.file.Close() }

func (d *Device) admit(offset int64, length int) error {
	var stall time.Duration
	if d.backend.locked(func() { stall = d.backend.faults.ioStall }); stall > 0 {
		<-time.After(stall)
	}
	paths, mounted := d.connected()
	d.backend.mu.Lock()
	defer d.backend.unlock()
	v := d.volume
	if err := v.obstacle(paths, mounted); err != nil {
		d.backend.stats.IOErrors++
		return fmt.Errorf("volume %s: %w", v.name, err)
	}
	if offset < 0 || offset > v.size-int64(length) {
		return fmt.Errorf("volume %s: %d bytes at offset %d lie outside its %d bytes", v.name, length, offset, v.size)
	}
	return nil
}

// A volume or snapshot has no file until somebody opens it, so thousands of them cost nothing.
func (b *Backend) fileOf(id string) string { return filepath.Join(b.dir, id+".img") }

func (b *Backend) openFile(id string, flags int) (*os.File, error) {
	return os.OpenFile(b.fileOf(id), flags, 0o600)
}

// removeFile ignores errors: at worst a file stays until the sandbox's folder goes.
func (b *Backend) removeFile(id string) { _ = os.Remove(b.fileOf(id)) }

// copyFile copies the written parts of one object's file to another's, and returns their size.
func (b *Backend) copyFile(fromID, toID string) (copied int64, err error) {
	from, err := b.openFile(fromID, os.O_RDONLY)
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, from.Close()) }()
	to, err := b.openFile(toID, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, to.Close()) }()
	err = eachExtent(from, func(start, end int64) error {
		n, err := io.Copy(io.NewOffsetWriter(to, start), io.NewSectionReader(from, start, end-start))
		copied += n
		return err
	})
	return copied, err
}

// withFile needs no lock.
func (b *Backend) withFile(id string, use func(*os.File) error) error {
	file, err := b.openFile(id, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

func (b *Backend) indexFile(id string) (s3.Index, error) {
	index := s3.Index{}
	return index, b.withFile(id, func(file *os.File) error {
		return eachExtent(file, func(start, end int64) error { return index.Add(file, start, end) })
	})
}

// eachExtent visits the written parts of a sparse file.
func eachExtent(file *os.File, visit func(start, end int64) error) error {
	for end := int64(0); ; {
		start, err := file.Seek(end, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) {
			return nil
		}
		if err == nil {
			end, err = file.Seek(start, unix.SEEK_HOLE)
		}
		if err == nil {
			err = visit(start, end)
		}
		if err != nil {
			return err
		}
	}
}
