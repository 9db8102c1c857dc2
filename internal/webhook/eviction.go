package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// +kubebuilder:webhook:name=eviction.ballast.simplyblock.io,path=/validate-v1-pod-eviction,mutating=false,failurePolicy=ignore,sideEffects=NoneOnDryRun,timeoutSeconds=5,groups="",resources=pods/eviction,verbs=create,versions=v1,admissionReviewVersions=v1,serviceName=simplyblock-operator-webhook-service,serviceNamespace=simplyblock

// backendPatience limits the wait for the backend. The answer must come within the API server's
// timeout, after which that admits the request without it.
const backendTimeout = 2 * time.Second

// serveEvictions adds the webhook that turns an eviction attempt into a request for the worker,
// and tells the caller why it must wait. While it is down, the PDBs refuse the eviction.
func serveEvictions(manager ctrl.Manager, env deps.Env) {
	manager.GetWebhookServer().Register("/validate-v1-pod-eviction", &admission.Webhook{Handler: evictions{env}})
}

type evictions struct{ deps.Env }

// attempt is an eviction on a storage worker.
type attempt struct {
	cluster *v1alpha1.StorageCluster
	worker  topology.Worker
	state   *storage.State
}

func (e evictions) Handle(ctx context.Context, request admission.Request) admission.Response {
	var pod corev1.Pod
	if err := e.Client.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: request.Name}, &pod); err != nil {
		return admission.Allowed("")
	}
	guarded := manifest.Guarded(&pod)
	if !guarded && !e.runsTheShutdown(&pod) {
		return admission.Allowed("")
	}
	response := e.decide(ctx, request, &pod, guarded)
	logger := log.FromContext(ctx)
	if !response.Allowed {
		logger = logger.V(1) // kubectl tries again every five seconds, and the drain logs why it waits.
	}
	logger.Info("Answered an eviction", "pod", client.ObjectKeyFromObject(&pod), "worker", disruption.WorkerOf(&pod),
		"allowed", response.Allowed, "dryRun", dryRun(request), "reason", response.Result.Message)
	return response
}

// decide answers the eviction of a pod that storage depends on. guarded means that the
// worker's PDB selects the pod; the others are those that runsTheShutdown names.
func (e evictions) decide(ctx context.Context, request admission.Request, pod *corev1.Pod, guarded bool) admission.Response {
	a, err := e.find(ctx, pod, guarded)
	if err != nil {
		log.FromContext(ctx).Error(err, "Leaving an eviction to the PDBs")
	}
	if a == nil {
		return admission.Allowed("the pod is on no known storage worker")
	}
	if disruption.Evictable(a.worker, a.cluster, a.state) {
		return admission.Allowed("the worker is released, or is dead")
	}
	beingDrained := disruption.Cordoned(a.worker.Node) || disruption.Requested(a.worker.Node, e.Timing.DrainLapse)
	switch {
	case !guarded && dryRun(request), !guarded && !beingDrained:
		return admission.Allowed("no drain needs the pod")
	case dryRun(request):
		return refuse("dry run: " + e.preview(ctx, a))
	}
	if err := disruption.RecordEviction(ctx, e.Client, a.worker.Node, e.Timing.DrainLapse); err != nil {
		return refuse(fmt.Sprintf("Ballast holds %s and could not record the request for it: %v", a.worker.Name, err))
	}
	if !guarded {
		return refuse(
			fmt.Sprintf("this pod is needed to stop the storage on %s, and may go once Ballast has released that worker", a.worker.Name),
		)
	}
	if drain := disruption.DrainOf(a.cluster, a.worker.Name); hasProgress(drain) {
		warnings := append(e.conflicts(ctx, a), drain.Warnings...)
		return refuse(fmt.Sprintf("Ballast holds %s: %s", a.worker.Name, join(drain.Message, warnings)))
	}
	return refuse(e.explain(ctx, a, nil))
}

// hasProgress reports whether a drain is recorded whose status says more than a new verdict would.
func hasProgress(drain *v1alpha1.WorkerDrain) bool {
	return drain != nil && len(drain.Blockers)+len(drain.Disrupted) > 0
}

// runsTheShutdown reports whether a pod belongs to Ballast or to the control plane. Evicted too
// early, it might find no other worker, and then nothing could stop the storage or answer the drain.
func (e evictions) runsTheShutdown(pod *corev1.Pod) bool {
	app := pod.Labels[manifest.LabelApp]
	isControlPlane := app == "simplyblock-webappapi" || pod.Labels[manifest.LabelFoundationDB] != ""
	needed := isControlPlane || manifest.IsOperator(pod.Labels)
	return needed && pod.Namespace == e.Namespace && pod.Status.Phase == corev1.PodRunning
}

// find returns the storage worker that the pod is on, or nil.
func (e evictions) find(ctx context.Context, pod *corev1.Pod, guarded bool) (*attempt, error) {
	var clusters v1alpha1.StorageClusterList
	if err := e.Client.List(ctx, &clusters); err != nil {
		return nil, fmt.Errorf("listing storage clusters: %w", err)
	}
	readCtx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	for i := range clusters.Items {
		cluster := &clusters.Items[i]
		// A pod in another namespace that merely bears the labels must not be able to stop storage.
		foreign := guarded && cluster.Namespace != pod.Namespace
		if foreign || cluster.Status.UUID == "" {
			continue
		}
		state, _ := e.Observer.Cached(readCtx, cluster)
		workers, err := topology.StorageWorkers(ctx, e.Client, cluster, state)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(workers, func(w topology.Worker) bool { return w.Name == disruption.WorkerOf(pod) }); i >= 0 {
			return &attempt{cluster, workers[i], state}, nil
		}
	}
	return nil, nil
}

// preview answers a dry run from a fresh cluster state.
func (e evictions) preview(ctx context.Context, a *attempt) string {
	readCtx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	a.state, _ = e.Observer.Read(readCtx, a.cluster, observer.Everything)

	var notes []string
	if seconds := a.cluster.Spec.DrainDeadlineSeconds; seconds != nil {
		notes = append(
			notes,
			fmt.Sprintf(
				"the platform waits %s for a drain, "+
					"and Ballast holds this one for as long as a blocker or an earlier worker's resync lasts",
				time.Duration(*seconds)*time.Second,
			),
		)
	}
	return e.explain(ctx, a, notes)
}

func (e evictions) explain(ctx context.Context, a *attempt, notes []string) string {
	notes = append(e.conflicts(ctx, a), notes...)
	if a.state == nil {
		return join(fmt.Sprintf("Ballast holds %s: the backend cannot be read; nothing is granted until it can", a.worker.Name), notes)
	}
	notes = append(notes, safety.Warnings(a.state, a.worker.Nodes)...)
	if blockers := disruption.WorkerBlockers(a.worker, a.cluster, a.state, e.Timing.Sync()); len(blockers) > 0 {
		return join(fmt.Sprintf("Ballast holds %s: %s", a.worker.Name, disruption.Waiting(blockers...)), notes)
	}
	return join(fmt.Sprintf("%s is safe to drain; Ballast stops its storage first, and then lets the eviction through",
		a.worker.Name), notes)
}

func (e evictions) conflicts(ctx context.Context, a *attempt) []string {
	protection, _ := disruption.ReadProtection(ctx, e.Client, a.cluster.Namespace) // Empty on an error.
	return protection.Conflicts(a.worker.Name)
}

func join(message string, warnings []string) string {
	if len(warnings) == 0 {
		return message
	}
	return message + ". Warning: " + strings.Join(warnings, " | ")
}

// dryRun also looks into the Eviction, the only place where `kubectl drain --dry-run=server` says so.
func dryRun(request admission.Request) bool {
	var eviction policyv1.Eviction
	if err := json.Unmarshal(request.Object.Raw, &eviction); err != nil {
		return true // What cannot be read must not take a worker down.
	}
	return ptr.Deref(request.DryRun, false) || len(ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{}).DryRun) > 0
}

// refuse answers 429, which makes kubectl print the message and try again.
func refuse(message string) admission.Response {
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &metav1.Status{
		Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests, Message: message,
	}}}
}
