package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/ballast-storage/ballast/internal/operator"
	"github.com/ballast-storage/ballast/internal/sandbox"
)

// startupTime passes between a start of the operator and its first request.
const startupTime = time.Second

// operatorRuns is the operator over all its runs. It is a harness.Operator, and serves the webhooks.
type operatorRuns struct {
	env *Env
	// firewalled keeps the API server from the webhooks.
	firewalled atomic.Bool

	mu sync.Mutex
	// current is nil while the operator is stopped.
	current *operatorRun
	started int
	log     strings.Builder
}

// operatorRun stands for one process. Once it is killed, nothing that its goroutines do gets out.
type operatorRun struct {
	kill     context.CancelFunc
	manager  manager.Manager
	webhooks *webhookServer
	metrics  *prometheus.Registry
}

func (o *operatorRuns) StopOperator() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.current != nil {
		o.current.kill()
		o.current = nil
	}
	return nil
}

func (o *operatorRuns) StartOperator() error {
	if o.running() != nil || o.env.t.Context().Err() != nil {
		return nil
	}
	run, err := o.start()
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	// Two faults can kill the operator at the same moment. Only one of the runs that they start may live.
	if o.current != nil {
		o.current.kill()
	}
	o.current = run
	return nil
}

func (o *operatorRuns) KillOperator() error { return errors.Join(o.StopOperator(), o.StartOperator()) }

func (o *operatorRuns) running() *operatorRun {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.current
}

func (o *operatorRuns) WaitForOperator(ctx context.Context) error {
	return sandbox.Until(ctx, func(context.Context) error {
		run := o.running()
		if run == nil {
			return errors.New("the operator is stopped")
		}
		select {
		case <-run.manager.Elected():
			return nil
		default:
			return errors.New("the operator has not started its controllers")
		}
	})
}

func (o *operatorRuns) ReadOperatorLog() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.String()
}

// ServeHTTP answers the API server's calls to the webhooks.
func (o *operatorRuns) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	run := o.running()
	if run == nil || o.firewalled.Load() || !run.webhooks.started.Load() {
		panic(http.ErrAbortHandler)
	}
	run.webhooks.WebhookMux().ServeHTTP(w, r)
}

// Webhooks is the operator's webhook port, which any pod can reach.
func (e *Env) Webhooks() http.Handler { return e.operator }

// BlockWebhooks puts a firewall before that port, or takes it away.
func (e *Env) BlockWebhooks(blocked bool) { e.operator.firewalled.Store(blocked) }

// Metrics returns the metrics of the running operator, but for the counters that all simulations share.
func (e *Env) Metrics() prometheus.Gatherer { return e.operator.running().metrics }

// StartRival runs a second operator that also believes itself the leader, as after a partition. It gets
// no webhook calls. The function that it returns kills it.
func (e *Env) StartRival() (kill func()) {
	run, err := e.operator.start()
	require.NoError(e.t, err)
	return run.kill
}

func (o *operatorRuns) start() (*operatorRun, error) {
	e := o.env
	o.mu.Lock()
	o.started++
	process := fmt.Sprint("operator-", o.started)
	o.mu.Unlock()

	variables := map[string]string{
		"SIMPLYBLOCK_WEBAPI_BASE_URL": e.Testbed.BackendURL, "SIMPLYBLOCK_TOKEN": e.Testbed.AdminToken,
		"AWS_ENDPOINT_URL": e.Testbed.EmbeddedS3.Endpoint,
	}
	maps.Copy(variables, e.options.OperatorEnv)
	args := append([]string{"--namespace=" + sandbox.Namespace, "--check-endpoints=false"}, e.options.OperatorArgs...)
	options, err := operator.ParseOptions(args, func(name string) string { return variables[name] })
	if err != nil {
		return nil, err
	}
	life, kill := context.WithCancel(e.t.Context())
	run := &operatorRun{kill: kill, metrics: prometheus.NewRegistry(), webhooks: &webhookServer{Server: webhook.NewServer(webhook.Options{})}}
	options.Transport = e.network.link(life, process, e.backendForOperator)
	options.S3Transport, options.Exec = e.network.link(life, process, e.network), e.Pods.exec(life)
	config := e.network.kubeConfig(life, process, e.apiForOperator)
	config.BearerToken = sandbox.OperatorUser

	settings := options.ManagerOptions(e.Client.Scheme())
	settings.WebhookServer = run.webhooks
	settings.Logger = funcr.New(func(_, line string) { o.record(life, line) }, funcr.Options{})
	settings.BaseContext = func() context.Context { return logr.NewContext(context.Background(), settings.Logger) }
	if run.manager, err = e.network.newManager(life, config, settings); err != nil {
		return nil, err
	}
	if err := options.SetupWithManager(life, run.manager, run.metrics); err != nil {
		return nil, err
	}
	e.Go(func() {
		<-time.After(startupTime + e.network.delay(process))
		if err := run.manager.Start(life); life.Err() == nil {
			assert.Fail(e.t, "the operator has stopped by itself", "%v", err)
		}
	})
	return run, nil
}

// redundantFields are random, or repeat the object's name.
var redundantFields = regexp.MustCompile(` "(reconcileID|controllerGroup|controllerKind|namespace)"="[^"]*"|` +
	` "[A-Z]\w+"=\{[^}]*\}|"level"=0 `)

// record leaves out controller-runtime's own chatter.
func (o *operatorRuns) record(life context.Context, line string) {
	if life.Err() != nil || frameworkChatter.MatchString(line) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	fmt.Fprintln(&o.log, time.Now().UTC().Format("Jan 2 15:04:05.000"), redundantFields.ReplaceAllString(line, ""))
}

var frameworkChatter = regexp.MustCompile(`"msg"="(Starting (EventSource|Controller|workers)|Registering webhook)"`)

// webhookServer keeps the handlers, and opens no port.
type webhookServer struct {
	webhook.Server

	started atomic.Bool
}

func (s *webhookServer) Start(ctx context.Context) error {
	s.started.Store(true)
	<-ctx.Done()
	return nil
}

func (s *webhookServer) StartedChecker() healthz.Checker { return healthz.Ping }
