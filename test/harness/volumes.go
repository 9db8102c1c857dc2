package harness

import (
	"context"
	"errors"
	"net/http"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/workload"
)

type (
	// Volume is a bound PVC.
	Volume = sandbox.Volume
	// VolumeOptions describe a PVC to AddVolume.
	VolumeOptions = sandbox.VolumeOptions
)

// AddVolume creates a PVC, and waits until it is bound and its pod runs.
func (e *Env) AddVolume(name string, options VolumeOptions) Volume {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), e.Timeout)
	defer cancel()
	volume, err := e.Testbed.AddVolume(ctx, name, options)
	require.NoError(e.t, err)
	return volume
}

// AddPod runs a further consumer of a volume on a worker.
func (e *Env) AddPod(name string, volume Volume, worker string) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), e.Timeout)
	defer cancel()
	_, err := e.Testbed.AddPod(ctx, name, client.ObjectKey{Namespace: volume.Namespace, Name: volume.Name}, worker)
	require.NoError(e.t, err)
}

// NodeOf asks the backend for the UUID of the storage node that holds a volume.
func (e *Env) NodeOf(volume Volume) string {
	e.t.Helper()
	var reply struct {
		Node string `json:"storage_node_id"`
	}
	e.REST(http.MethodGet, "/clusters/"+volume.ClusterID+"/storage-pools/"+volume.Pool+"/volumes/"+volume.ID+"/", nil, &reply)
	return reply.Node
}

// Workload writes checksummed data without pause.
type Workload struct {
	*workload.Run
	env *Env
}

// StartWorkload writes to the given volumes, or else to the example's. It returns once data flows.
func (e *Env) StartWorkload(volumes ...Volume) *Workload {
	e.t.Helper()
	if len(volumes) == 0 {
		volumes = e.Volumes
	}
	require.NotEmpty(e.t, volumes, "a workload needs volumes")
	urls := make([]string, len(volumes))
	for i, volume := range volumes {
		urls[i] = volume.URL
	}
	run, err := e.source.Start(e.t.Context(), urls)
	require.NoError(e.t, err)
	w := &Workload{Run: run, env: e}
	w.awaitMoreThan(workload.Report{})
	return w
}

// Verify lets the workload write once more, stops it, and requires every byte back with no I/O error.
func (w *Workload) Verify() workload.Report {
	w.env.t.Helper()
	w.awaitMoreThan(w.Progress())
	report, err := w.Stop()
	require.NoError(w.env.t, err, "%+v", report)
	require.Equal(w.env.t, report.BytesWritten, report.BytesVerified)
	return report
}

func (w *Workload) awaitMoreThan(before workload.Report) {
	w.env.t.Helper()
	w.env.Eventually(func() error {
		if w.Progress() == before {
			return errors.New("the workload makes no progress")
		}
		return nil
	})
}
