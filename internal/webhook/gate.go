package webhook

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/disruption"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/observer"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/requester"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// backendTimeout limits the wait for the backend. The answer must come within the API server's
// timeout, after which that admits the request without it.
const backendTimeout = 2 * time.Second

// gate judges an attempt to take away a pod that storage depends on, whether by eviction or by deletion. An attempt that is
// part of a drain asks for the worker.
type gate struct{ deps.Env }

// attempt is one on a storage worker.
type attempt struct {
	cluster *v1alpha1.StorageCluster
	worker  topology.Worker
	state   *storage.State
}

// verdict is the gate's answer.
type verdict struct {
	open    bool
	message string
	// opening means that nothing holds the worker but the stop of its storage.
	opening bool
}

func held(worker, why string) verdict {
	return verdict{message: fmt.Sprintf("Ballast holds %s: %s", worker, why)}
}

// judge answers for a pod that its worker's PDB selects, or that runsTheShutdown names. user is who makes the attempt.
func (g gate) judge(ctx context.Context, pod *corev1.Pod, user string, dryRun bool) verdict {
	guarded := manifest.Guarded(pod)
	a, err := g.find(ctx, pod, guarded)
	if err != nil {
		log.FromContext(ctx).Error(err, "Leaving a pod to the PDBs and the admission policy")
	}
	if a == nil {
		return g.withoutCluster(ctx, pod)
	}
	name := a.worker.Name
	if disruption.Evictable(a.worker, a.cluster, a.state) {
		return verdict{open: true, message: "the worker is released, or is dead"}
	}
	beingDrained := disruption.Cordoned(a.worker.Node) || disruption.Requested(a.worker.Node, g.Timing.DrainLapse)
	switch {
	case !guarded && (dryRun || !beingDrained):
		return verdict{open: true, message: "no drain needs the pod"}
	case a.cluster.SpecProblem() != "":
		return held(name, fmt.Sprintf("the spec of StorageCluster %s cannot be read (%s); correct it", a.cluster.Name, a.cluster.SpecProblem()))
	case dryRun:
		return verdict{message: "dry run: " + g.preview(ctx, a)}
	// A descheduler evicts all day. Every drain marks its worker first.
	case !beingDrained:
		return held(name, "its storage depends on this pod, and it is not being drained; to drain it, cordon it first")
	}
	sign := g.Notary.Signs(ctx, requester.Eviction, user)
	if err := disruption.RecordEviction(ctx, g.Client, a.worker.Node, g.Timing.DrainLapse, sign); err != nil {
		return held(name, fmt.Sprintf("the request for it could not be recorded: %v", err))
	}
	if !guarded {
		return verdict{
			message: fmt.Sprintf("this pod is needed to stop the storage on %s, and may go once Ballast has released that worker", name),
		}
	}
	if drain := disruption.DrainOf(a.cluster, name); hasProgress(drain) {
		v := held(name, join(drain.Message, append(g.conflicts(ctx, a), drain.Warnings...)))
		v.opening = len(drain.Blockers) == 0
		return v
	}
	return g.explain(ctx, a, nil)
}

// withoutCluster answers for a pod on no known storage worker. It only explains what an orphaned PDB would refuse anyway.
func (g gate) withoutCluster(ctx context.Context, pod *corev1.Pod) verdict {
	protection, _ := disruption.ReadProtection(ctx, g.Client, pod.Namespace) // Empty on an error.
	for _, pdb := range protection.PDBs {
		if orphaned, _ := disruption.Orphaned(ctx, g.Client, &pdb); orphaned && !manifest.PDBIsOpen(&pdb) && disruption.Selects(pdb, pod) {
			return held(disruption.WorkerOf(pod), disruption.OrphanBlocker(&pdb))
		}
	}
	return verdict{open: true, message: "the pod is on no known storage worker"}
}

// hasProgress reports whether a drain is recorded whose status says more than a new verdict would.
func hasProgress(drain *v1alpha1.WorkerDrain) bool {
	return drain != nil && len(drain.Blockers)+len(drain.Disrupted) > 0
}

// runsTheShutdown reports whether a pod belongs to Ballast or to the control plane. Evicted too
// early, it might find no other worker, and then nothing could stop the storage or answer the drain.
func (g gate) runsTheShutdown(pod *corev1.Pod) bool {
	app := pod.Labels[manifest.LabelApp]
	isControlPlane := app == "simplyblock-webappapi" || pod.Labels[manifest.LabelFoundationDB] != ""
	needed := isControlPlane || manifest.IsOperator(pod.Labels)
	return needed && pod.Namespace == g.Namespace && pod.Status.Phase == corev1.PodRunning
}

// find returns the storage worker that the pod is on, or nil.
func (g gate) find(ctx context.Context, pod *corev1.Pod, guarded bool) (*attempt, error) {
	var clusters v1alpha1.StorageClusterList
	if err := g.Client.List(ctx, &clusters); err != nil {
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
		state, _ := g.Observer.Cached(readCtx, cluster)
		workers, err := topology.StorageWorkers(ctx, g.Client, cluster, state)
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
func (g gate) preview(ctx context.Context, a *attempt) string {
	readCtx, cancel := context.WithTimeout(ctx, backendTimeout)
	defer cancel()
	a.state, _ = g.Observer.Read(readCtx, a.cluster, observer.Everything)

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
	return g.explain(ctx, a, notes).message
}

func (g gate) explain(ctx context.Context, a *attempt, notes []string) verdict {
	notes = append(g.conflicts(ctx, a), notes...)
	if a.state == nil {
		return held(a.worker.Name, join("the backend cannot be read; nothing is granted until it can", notes))
	}
	notes = append(notes, safety.Warnings(a.state, a.worker.Nodes)...)
	if blockers := disruption.WorkerBlockers(a.worker, a.cluster, a.state, g.Timing.Sync()); len(blockers) > 0 {
		return held(a.worker.Name, join(disruption.Waiting(blockers...).Error(), notes))
	}
	const safe = "%s is safe to drain; Ballast stops its storage first, and then lets the eviction through"
	return verdict{opening: true, message: join(fmt.Sprintf(safe, a.worker.Name), notes)}
}

func (g gate) conflicts(ctx context.Context, a *attempt) []string {
	protection, _ := disruption.ReadProtection(ctx, g.Client, a.cluster.Namespace) // Empty on an error.
	return protection.Conflicts(a.worker.Name)
}

func join(message string, warnings []string) string {
	if len(warnings) == 0 {
		return message
	}
	return message + ". Warning: " + strings.Join(warnings, " | ")
}

// respond logs the verdict, and turns a refusal into a 429, which makes kubectl print the message and try again.
func (v verdict) respond(ctx context.Context, what string, pod *corev1.Pod, dryRun bool) admission.Response {
	logger := log.FromContext(ctx)
	if !v.open {
		logger = logger.V(1) // kubectl tries again every five seconds, and the drain logs why it waits.
	}
	logger.Info("Answered "+what, "pod", client.ObjectKeyFromObject(pod), "worker", disruption.WorkerOf(pod),
		"allowed", v.open, "dryRun", dryRun, "reason", v.message)
	if v.open {
		return admission.Allowed(v.message)
	}
	return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{Result: &metav1.Status{
		Code: http.StatusTooManyRequests, Reason: metav1.StatusReasonTooManyRequests, Message: v.message,
	}}}
}
