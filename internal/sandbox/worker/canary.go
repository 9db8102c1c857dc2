package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

func runsCanary(spec corev1.Container) bool {
	return reallyRuns(spec) && len(spec.Args) > 0 && spec.Args[0] == "canary"
}

// canaryLauncher runs the real `ballast canary` inside the sandbox, which cannot mount a volume for a process. A file in the folder where
// the container mounts a PVC is that volume's bytes, reached through this worker's paths alone.
func (f *Fleet) canaryLauncher(w *worker, run *podRun, container corev1.Container) func(process.Spec) (Program, error) {
	attachments := run.attachments
	open := func(file string) (canary.File, error) {
		for _, a := range attachments {
			holdsFile := func(m corev1.VolumeMount) bool { return m.Name == a.name && path.Clean(m.MountPath) == path.Dir(file) }
			if slices.ContainsFunc(container.VolumeMounts, holdsFile) {
				return f.Backend.OpenVolume(a.mount.VolumeID, func() ([]backend.Path, bool) {
					paths, _ := w.kernel.Paths(a.mount.VolumeID)
					return paths, true // A worker that has lost the mount has no path.
				})
			}
		}
		return nil, fmt.Errorf("%s is on no simplyblock volume", file)
	}
	return func(spec process.Spec) (Program, error) {
		log, err := os.OpenFile(spec.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(context.Background())
		c := &command{cancel: cancel, done: make(chan struct{})}
		go func() {
			defer close(c.done)
			defer cancel()
			program := canary.Command(open)
			program.SetArgs(spec.Args[1:])
			program.SetOut(log)
			program.SetErr(io.Discard)
			if err := program.ExecuteContext(ctx); err != nil {
				c.exitCode = 1
				fmt.Fprintln(log, "ballast:", err)
			}
			f.report(log.Close())
		}()
		return c, nil
	}
}
