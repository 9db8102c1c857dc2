package operator

import (
	"cmp"
	"os"
	"time"

	"github.com/spf13/pflag"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/controller/probe"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

type latencyOptions struct {
	image string
	pause time.Duration
}

func (o *latencyOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.image, "probe-image", os.Getenv("BALLAST_PROBE_IMAGE"), "image of the latency probes, with /ballast and fio (env BALLAST_PROBE_IMAGE; default: the agent image)")
	flags.DurationVar(&o.pause, "baseline-pause", 15*time.Second, "pause between the samples of a latency baseline")
}

// setUpProbes registers the controller that measures the nodes' latency.
func setUpProbes(manager ctrl.Manager, env operation.Env, backend *simplyblock.Client, o options) error {
	return (&probe.Reconciler{Env: env, Backend: backend, Image: cmp.Or(o.latency.image, o.agentImage), Pause: o.latency.pause}).SetUp(manager)
}
