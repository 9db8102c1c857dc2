// Package backend simulates simplyblock's control plane and data plane.
package backend

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Config sets up a Backend.
type Config struct {
	Dir      string // holds the volumes' sparse files
	Timing   Timing
	Platform Platform
}

// Backend is one control plane with its storage clusters.
type Backend struct{}

// Path is one NVMe-oF address of a subsystem.
type Path struct {
	IP   string
	Port int
}

// PathState is what a host's kernel would say of a path.
type PathState int

// The states of a path.
const (
	PathDead PathState = iota
	PathInaccessible
	PathAccessible
)

// Stats is what the backend has seen so far.
type Stats struct {
	Requests              map[string]int `json:"requests"`
	Effects               map[string]int `json:"effects"`
	MaxHostsDown          int            `json:"maxHostsDown"`
	IOErrors              int            `json:"ioErrors"`
	PeakMigrations        int            `json:"peakMigrations"`
	PeakMigrationsPerNode int            `json:"peakMigrationsPerNode"`
}

// Device is an open volume.
type Device struct{}

// Always makes a counted fault last until ClearFaults.
const Always = -1

var errPending = errors.ErrUnsupported

func New(Config) *Backend                                    { return &Backend{} }
func (b *Backend) Run(ctx context.Context) error             { return errPending }
func (b *Backend) Handler() http.Handler                     { return http.NotFoundHandler() }
func (b *Backend) SPDKLost(podName string)                   {}
func (b *Backend) SetHostAlive(worker string, alive bool)    {}
func (b *Backend) PathState(nqn string, path Path) PathState { return PathDead }

// Changed returns a channel that is closed at the next change of any path's state.
func (b *Backend) Changed() <-chan struct{} { return nil }

// OpenVolume opens a volume. connected is called before each I/O, without the backend's lock.
func (b *Backend) OpenVolume(id string, connected func() (paths []Path, mounted bool)) (*Device, error) {
	return nil, errPending
}
func (d *Device) Size() int64                              { return 0 }
func (d *Device) ReadAt(p []byte, off int64) (int, error)  { return 0, errPending }
func (d *Device) WriteAt(p []byte, off int64) (int, error) { return 0, errPending }
func (d *Device) Flush() error                             { return errPending }
func (d *Device) Close() error                             { return errPending }
func (b *Backend) Stats() Stats                            { return Stats{} }
func (b *Backend) Timing() Timing                          { return Timing{} }
func (b *Backend) SetTiming(Timing)                        {}
func (b *Backend) SetUnreachable(on bool)                  {}
func (b *Backend) SetSlow(delay time.Duration)             {}
func (b *Backend) SetStale(on bool)                        {}
func (b *Backend) SetEmptyHanded(on bool)                  {}

// LoseReplies and Refuse match a substring of "METHOD /route/{template}" or "METHOD /actual/path".
func (b *Backend) LoseReplies(count int, route string)                    {}
func (b *Backend) Refuse(count int, route string)                         {}
func (b *Backend) FailMigrations(count int)                               {}
func (b *Backend) HoldMigrations(on bool)                                 {}
func (b *Backend) ClearFaults()                                           {}
func (b *Backend) SetNodeCapacity(nodeID string, total, used int64) error { return errPending }
func (b *Backend) SetDeviceStatus(deviceID, status string) error          { return errPending }
