package kernel

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

func (s subsystem) device() string {
	return fmt.Sprintf("nvme%dn%s", s.number, filepath.Base(s.namespaceID))
}

// showDevice gives a subsystem that no pod has mounted a file in /dev. It holds the median and the
// 99th percentile of a write's latency, in nanoseconds, for the workers' fio to report.
func (k *Kernel) showDevice(ctrl *controller) error {
	if slices.ContainsFunc(k.mounts, func(m Mount) bool { return m.NQN == ctrl.subsystem.nqn }) {
		return nil
	}
	var latency backend.Latency
	if ctrl.state == backend.PathAccessible {
		latency = k.fabric.Latency(ctrl.subsystem.nqn)
	}
	if latency == ctrl.latency {
		return nil
	}
	ctrl.latency = latency
	return k.tree.write(filepath.Join(k.tree.root, "dev"), ctrl.subsystem.device(), fmt.Sprintf("%d %d", latency.P50, latency.P99))
}
