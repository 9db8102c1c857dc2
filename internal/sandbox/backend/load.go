package backend

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

const (
	// nodeIOPS is the rate at which a node serves I/O.
	nodeIOPS = 16000
	// saturation is the utilisation from which latency grows in a straight line, where the formula
	// would run to infinity.
	saturation = 0.95
	// idleLatency is the mean time of a write to a node that has nothing else to do.
	idleLatency = 200 * time.Microsecond
	ioSize      = 4096
	readPercent = 70
)

var historyForm = regexp.MustCompile(`^(\d+[dhm]){0,2}$`)

// Latency is how long writes take to complete.
type Latency struct{ P50, P99 time.Duration }

// SetLoad sets the I/O rate of a volume's users. The load follows the volume to other nodes.
func (b *Backend) SetLoad(volumeID string, iops int) error {
	b.mu.Lock()
	defer b.unlock()
	v := b.volumes[volumeID]
	switch {
	case v == nil:
		return fmt.Errorf("volume %s: %w", volumeID, ErrNoVolume)
	case iops < 0:
		return fmt.Errorf("the load is %d IOPS: give 0 or more", iops)
	}
	v.iops = int64(iops)
	return nil
}

// SetSamplesLost makes iostats answer as when the control plane's Prometheus has no samples.
func (b *Backend) SetSamplesLost(lost bool) { b.locked(func() { b.faults.samplesLost = lost }) }

// Latency returns what a write to the subsystem would take now.
func (b *Backend) Latency(nqn string) Latency {
	b.mu.Lock()
	defer b.unlock()
	if s := b.subsystems[nqn]; s != nil {
		return queueLatency(s.node.iops())
	}
	return Latency{}
}

func (n *node) iops() (sum int64) {
	for _, s := range n.subsystems {
		for _, v := range s.volumes {
			sum += v.iops
		}
	}
	return sum
}

// queueLatency treats a node as an M/M/1 queue, whose response times are exponential.
func queueLatency(iops int64) Latency {
	utilisation := float64(iops) / nodeIOPS
	mean := float64(idleLatency) / (1 - min(utilisation, saturation)) * max(utilisation/saturation, 1)
	quantile := func(q float64) time.Duration { return time.Duration(-mean * math.Log(1-q)) }
	return Latency{P50: quantile(0.5), P99: quantile(0.99)}
}

func (v *volume) rates() (reads, writes int64) {
	reads = v.iops * readPercent / 100
	return reads, v.iops - reads
}

// ioRecord holds zeros for the totals, ticks and unmaps, which are not simulated.
type ioRecord struct {
	capacity
	ProvisionedPercent int64 `json:"size_prov_util"`
	ReadBytes          int64 `json:"read_bytes"`
	ReadBytesRate      int64 `json:"read_bytes_ps"`
	ReadRate           int64 `json:"read_io_ps"`
	ReadTickRate       int64 `json:"read_latency_ps"`
	ReadTicks          int64 `json:"read_latency_ticks"`
	WriteBytes         int64 `json:"write_bytes"`
	WriteBytesRate     int64 `json:"write_bytes_ps"`
	WriteRate          int64 `json:"write_io_ps"`
	WriteTickRate      int64 `json:"write_latency_ps"`
	WriteTicks         int64 `json:"write_latency_ticks"`
	UnmapBytes         int64 `json:"unmap_bytes"`
	UnmapBytesRate     int64 `json:"unmap_bytes_ps"`
	Unmaps             int64 `json:"unmap_io"`
	UnmapRate          int64 `json:"unmap_io_ps"`
	UnmapTickRate      int64 `json:"unmap_latency_ps"`
	UnmapTicks         int64 `json:"unmap_latency_ticks"`
	Duration           int64 `json:"record_duration"`
	Start              int64 `json:"record_start_time"`
	End                int64 `json:"record_end_time"`
}

// volumeIOStats doubles write_bytes_ps, as the real one does.
func (b *Backend) volumeIOStats(c *call) *response {
	if !historyForm.MatchString(c.query.Get("history")) {
		return bare500()
	}
	var sampled []*volume
	if !b.faults.samplesLost {
		sampled = append(sampled, c.volume)
	}
	return listOf(sampled, func(v *volume) ioRecord {
		reads, writes := v.rates()
		return ioRecord{
			capacity: capacity{Date: time.Now().Unix(), Total: v.size, Free: v.size},
			ReadRate: reads, ReadBytesRate: reads * ioSize, WriteRate: writes, WriteBytesRate: 2 * writes * ioSize,
		}
	})
}
