// Package operator assembles the operator from its flags, controllers and webhooks.
package operator

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

type options struct {
	namespace      string
	serviceAccount string
	agentImage     string
	leaderElect    bool
	probeAddress   string
	percentile     string
	maxBackups     int
	serving        servingOptions
	backend        simplyblock.Config
	planeTLS       manifest.PlaneTLS
	checkEndpoints bool
	timing         deps.Timing
	latency        latencyOptions
	logging        zap.Options
}

// Command returns the command that runs the operator.
func Command() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:           "ballast",
		Short:         "Run simplyblock storage on Kubernetes, and keep its maintenance safe",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE: func(command *cobra.Command, _ []string) error {
			logger := zap.New(zap.UseFlagOptions(&o.logging))
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)
			if err := positiveDurations(command.Flags()); err != nil {
				return err
			}
			if o.percentile != "p50" && o.percentile != "p99" {
				return fmt.Errorf("--latency-percentile is %q; use p50 or p99", o.percentile)
			}
			if o.maxBackups < 1 {
				return fmt.Errorf("--max-concurrent-backups is %d; it must be 1 or more", o.maxBackups)
			}
			o.backend.Namespace = o.namespace
			if err := o.backend.ReadEnv(os.Getenv); err != nil {
				return err
			}
			var err error
			if o.planeTLS, err = manifest.NewPlaneTLS(o.backend.TLS, o.backend.MutualTLS, os.Getenv("SB_TLS_PROVIDER")); err != nil {
				return err
			}
			return run(command.Context(), o)
		},
	}
	o.bind(command.Flags())
	return command
}

func (o *options) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.namespace, "namespace", ownNamespace(), "the operator's own namespace")
	flags.StringVar(
		&o.serviceAccount,
		"service-account",
		"simplyblock-operator",
		"the operator's service account, which alone may change a StorageNode's worker",
	)
	flags.StringVar(
		&o.agentImage,
		"agent-image",
		cmp.Or(os.Getenv("BALLAST_IMAGE"), "ballast"),
		"Ballast's own image, which its Jobs run (env BALLAST_IMAGE)",
	)
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "run only while holding the leader lease")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flags.StringVar(&o.percentile, "latency-percentile", "p50", "the latency that rebalancing and placement judge nodes by: p50 or p99")

	o.serving.bind(flags)
	bindBackend(flags, &o.backend)
	flags.BoolVar(
		&o.checkEndpoints,
		"check-endpoints",
		true,
		"create no cluster whose S3 or Vault host does not resolve, or is loopback or link-local",
	)

	flags.DurationVar(&o.timing.Settle, "settle-time", 10*time.Second, "how long a node must look in sync before it counts as such")
	flags.DurationVar(&o.timing.MinUptime, "min-uptime", time.Minute, "uptime below which a node never counts as in sync")
	flags.DurationVar(&o.timing.Retry, "retry-interval", 10*time.Second, "pause before a refused or dropped request is sent again")
	flags.DurationVar(&o.timing.IdlePoll, "idle-poll-interval", 30*time.Second, "pause between readings of an idle cluster")
	flags.DurationVar(&o.timing.DrainLapse, "drain-lapse", 2*time.Minute, "silence after which a drain counts as abandoned")
	flags.DurationVar(&o.timing.ReviewLifetime, "review-lifetime", 2*time.Minute, "age at which a StorageReview is deleted")
	flags.DurationVar(&o.timing.Stall, "stall-time", 30*time.Minute, "how long a wait may last before it raises Stalled")

	flags.IntVar(&o.maxBackups, "max-concurrent-backups", 8, "backups that each cluster makes at a time")
	o.latency.bind(flags)

	standard := flag.NewFlagSet("", flag.ContinueOnError)
	o.logging.BindFlags(standard)
	config.RegisterFlags(standard)
	flags.AddGoFlagSet(standard)
}

func bindBackend(flags *pflag.FlagSet, backend *simplyblock.Config) {
	flags.StringVar(
		&backend.TokenFile,
		"token-file",
		serviceAccountDir+"/token",
		"bearer token for the control plane, unless SIMPLYBLOCK_TOKEN is set",
	)
	flags.StringVar(
		&backend.TLSDir,
		"backend-tls-path",
		"/etc/simplyblock/tls",
		"folder with ca.crt, tls.crt and tls.key for the control plane",
	)
	flags.DurationVar(&backend.Timeout, "backend-timeout", 30*time.Second, "limit on each call to the control plane")
}

func positiveDurations(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if d, notDuration := flags.GetDuration(f.Name); notDuration == nil && d <= 0 {
			err = fmt.Errorf("--%s is %s; it must be above zero", f.Name, d)
		}
	})
	return err
}

func ownNamespace() string {
	mounted, _ := os.ReadFile(serviceAccountDir + "/namespace")
	return cmp.Or(os.Getenv("POD_NAMESPACE"), strings.TrimSpace(string(mounted)), "simplyblock")
}

type latencyOptions struct {
	image string
	pause time.Duration
}

func (o *latencyOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(
		&o.image,
		"probe-image",
		os.Getenv("BALLAST_PROBE_IMAGE"),
		"image of the latency probes, with /ballast and fio (env BALLAST_PROBE_IMAGE; default: the agent image)",
	)
	flags.DurationVar(&o.pause, "baseline-pause", 15*time.Second, "pause between the samples of a latency baseline")
}
