package operator

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	allocationWindow = 3 * time.Second
	// A window that allocates less than quietBytes ends a burst, if burstBytes have added up.
	quietBytes = 1 << 20
	burstBytes = 8 << 20
)

// returnMemory hands a burst's garbage back to the system once the burst is over. Left alone, Go keeps
// twice the live heap, and a tighter GOGC would slow the operator just when it is busy.
func returnMemory(ctx context.Context) {
	ticker := time.NewTicker(allocationWindow)
	defer ticker.Stop()
	allocated := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	for bursts := (burstDetector{}); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if metrics.Read(allocated); bursts.ended(allocated[0].Value.Uint64()) {
			debug.FreeOSMemory()
		}
	}
}

// burstDetector holds the bytes allocated by the end of the last window, and of the last burst.
type burstDetector struct{ window, burst uint64 }

func (d *burstDetector) ended(allocated uint64) bool {
	ended := allocated-d.window < quietBytes && allocated-d.burst >= burstBytes
	d.window = allocated
	if ended {
		d.burst = allocated
	}
	return ended
}
