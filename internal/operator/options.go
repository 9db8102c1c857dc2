package operator

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/freeze"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Options are the operator's settings, from its flags and variables.
type Options struct {
	// Transport, if set, carries the calls to the control plane and to Prometheus in place of the network.
	Transport http.RoundTripper
	// S3Transport does the same for S3.
	S3Transport http.RoundTripper
	// Exec, if set, runs commands in pods in place of the API server.
	Exec freeze.Exec

	namespace      string
	serviceAccount string
	agentImage     string
	pullSecrets    string
	leaderElect    bool
	probeAddress   string
	percentile     string
	maxBackups     int
	s3Endpoint     string
	serving        servingOptions
	backend        simplyblock.Config
	planeTLS       manifest.PlaneTLS
	checkEndpoints bool
	timing         deps.Timing
	latency        latencyOptions

	machinesKubeconfig string
}

// ParseOptions reads the operator's own flags and variables. Whatever they leave out has its shipped default.
func ParseOptions(args []string, getenv func(string) string) (*Options, error) {
	o, flags := &Options{}, pflag.NewFlagSet("ballast", pflag.ContinueOnError)
	o.bind(flags, getenv)
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	return o, o.complete(flags, getenv)
}

// complete checks the parsed flags, and adds the settings that come from variables.
func (o *Options) complete(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	if err := positiveDurations(flags); err != nil {
		return err
	}
	if o.percentile != "p50" && o.percentile != "p99" {
		return fmt.Errorf("--latency-percentile is %q; use p50 or p99", o.percentile)
	}
	if o.maxBackups < 1 {
		return fmt.Errorf("--max-concurrent-backups is %d; it must be 1 or more", o.maxBackups)
	}
	o.backend.Namespace = o.namespace
	if err := o.backend.ReadEnv(getenv); err != nil {
		return err
	}
	o.planeTLS, err = manifest.NewPlaneTLS(o.backend.TLS, o.backend.MutualTLS, getenv("SB_TLS_PROVIDER"))
	return err
}

func (o *Options) bind(flags *pflag.FlagSet, getenv func(string) string) {
	flags.StringVar(&o.namespace, "namespace", ownNamespace(), "the operator's own namespace")
	flags.StringVar(&o.serviceAccount, "service-account", "simplyblock-operator",
		"the operator's service account, which alone may change a StorageNode's worker")
	flags.StringVar(&o.agentImage, "agent-image", cmp.Or(getenv("BALLAST_IMAGE"), "ballast"),
		"Ballast's own image, which its Jobs run (env BALLAST_IMAGE)")
	flags.StringVar(&o.pullSecrets, "image-pull-secrets", getenv("BALLAST_IMAGE_PULL_SECRETS"),
		"Secrets in each cluster's namespace with which Jobs and guards pull, separated by commas (env BALLAST_IMAGE_PULL_SECRETS)")
	flags.BoolVar(&o.leaderElect, "leader-elect", false, "run only while holding the leader lease")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flags.StringVar(&o.percentile, "latency-percentile", "p50", "the latency that rebalancing and placement judge nodes by: p50 or p99")

	bindMachines(flags, &o.machinesKubeconfig)
	o.serving.bind(flags)
	bindBackend(flags, &o.backend)
	flags.BoolVar(&o.checkEndpoints, "check-endpoints", true,
		"create no cluster whose S3 or Vault host does not resolve, or is loopback or link-local")

	flags.DurationVar(&o.timing.Settle, "settle-time", 10*time.Second, "how long a node must look in sync before it counts as such")
	flags.DurationVar(&o.timing.MinUptime, "min-uptime", time.Minute, "uptime below which a node never counts as in sync")
	flags.DurationVar(&o.timing.Retry, "retry-interval", 10*time.Second, "pause before a refused or dropped request is sent again")
	flags.DurationVar(&o.timing.IdlePoll, "idle-poll-interval", 30*time.Second, "pause between polls of an idle cluster")
	flags.DurationVar(&o.timing.DrainLapse, "drain-lapse", 2*time.Minute, "silence after which a drain counts as abandoned")
	flags.DurationVar(&o.timing.ReviewLifetime, "review-lifetime", 2*time.Minute, "age at which a StorageReview is deleted")
	flags.DurationVar(&o.timing.RequestLifetime, "request-lifetime", 24*time.Hour, "how long Ballast keeps its own finished requests")
	flags.DurationVar(&o.timing.Stall, "stall-time", 30*time.Minute, "how long a wait may last before it raises Stalled")

	flags.IntVar(&o.maxBackups, "max-concurrent-backups", 8, "backups that each cluster makes at a time")
	flags.StringVar(&o.s3Endpoint, "default-s3-endpoint", getenv("AWS_ENDPOINT_URL"),
		"the S3 store of clusters without spec.backup.localEndpoint, if not Amazon's (env AWS_ENDPOINT_URL)")
	o.latency.bind(flags, getenv)
}

func bindBackend(flags *pflag.FlagSet, backend *simplyblock.Config) {
	flags.StringVar(&backend.TokenFile, "token-file", serviceAccountDir+"/token",
		"bearer token for the control plane, unless SIMPLYBLOCK_TOKEN is set")
	flags.StringVar(&backend.TLSDir, "backend-tls-path", "/etc/simplyblock/tls",
		"folder with ca.crt, tls.crt and tls.key for the control plane")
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

func (o *latencyOptions) bind(flags *pflag.FlagSet, getenv func(string) string) {
	flags.StringVar(&o.image, "probe-image", getenv("BALLAST_PROBE_IMAGE"),
		"image of the latency probes, with /ballast and fio (env BALLAST_PROBE_IMAGE; default: the agent image)")
	flags.DurationVar(&o.pause, "baseline-pause", 15*time.Second, "pause between the samples of a latency baseline")
}

// imagePullSecrets reads the flag of that name.
func (o *Options) imagePullSecrets() (secrets []corev1.LocalObjectReference) {
	for name := range strings.FieldsSeq(strings.ReplaceAll(o.pullSecrets, ",", " ")) {
		secrets = append(secrets, corev1.LocalObjectReference{Name: name})
	}
	return secrets
}
