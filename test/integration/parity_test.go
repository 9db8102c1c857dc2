package integration_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// probe does things to an API server, and notes what it answers.
type probe struct {
	*harness.Env

	t       *testing.T
	answers []string
}

// note keeps an answer. An error counts by its reason, which is what controllers go by.
func (p *probe) note(what string, values ...any) {
	for i, value := range values {
		if err, failed := value.(error); failed {
			values[i] = "error " + string(apierrors.ReasonForError(err))
		}
	}
	p.answers = append(p.answers, fmt.Sprintf("%s: %v", what, values))
}

var parityProbes = []struct {
	name string
	run  func(*probe)
}{
	{"optimistic locks", (*probe).locks},
	{"the status subresource and generations", (*probe).status},
	{"schemas", (*probe).schemas},
	{"finalizers and preconditions", (*probe).finalizers},
	{"garbage collection", (*probe).garbage},
	{"watches and selectors", (*probe).watches},
	{"server-side apply", (*probe).apply},
	{"built-in kinds", (*probe).builtIns},
	{"eviction", (*probe).eviction},
	{"DaemonSets and Jobs", (*probe).workloads},
}

// The simulation proves something only where its API server answers as the real one does.
func TestTheInMemoryAPIAgreesWithTheRealOne(t *testing.T) {
	t.Parallel()
	box := harness.Start(t, harness.Options{Sandbox: sandbox.Options{Workers: 1, NoOperator: true}})
	for _, tc := range parityProbes {
		t.Run(tc.name, func(t *testing.T) {
			want := &probe{Env: box.For(t), t: t}
			tc.run(want)
			require.NotEmpty(t, want.answers)
			sim.Simulate(t, sim.Options{Workers: 1, OperatorStopped: true}, func(t *testing.T, env *sim.Env) {
				have := &probe{Env: env.Env, t: t}
				tc.run(have)
				assert.Equal(t, want.answers, have.answers)
			})
		})
	}
}

func parityOp(name string) *v1alpha1.StorageNodeOps {
	return harness.Op(name, v1alpha1.ActionRestart, v1alpha1.StorageNode{ObjectMeta: harness.Meta("node")})
}

func (p *probe) locks() {
	ctx, op := p.t.Context(), parityOp("locked")
	p.Create(op)
	p.note("a second create", p.Client.Create(ctx, parityOp("locked")))
	p.note("a first update, which may store defaults", p.Client.Update(ctx, op))
	stale := op.DeepCopy()
	p.note("an update that changes nothing", p.Client.Update(ctx, op), op.ResourceVersion == stale.ResourceVersion)
	p.Annotate(op, "a", "b")
	p.note("a stale update", p.Client.Update(ctx, stale.DeepCopy()))
	p.note("a stale update of the status", p.Client.Status().Update(ctx, stale.DeepCopy()))
	labelled := stale.DeepCopy()
	labelled.Labels = map[string]string{"c": "d"}
	p.note("a stale locked patch",
		p.Client.Patch(ctx, labelled.DeepCopy(), client.MergeFromWithOptions(stale, client.MergeFromWithOptimisticLock{})))
	p.note("a stale plain patch", p.Client.Patch(ctx, labelled, client.MergeFrom(stale)), labelled.Annotations, labelled.Labels)
	p.note("an update without a version", p.Client.Update(ctx, parityOp("locked")))
	p.Delete(op)
	p.note("an update of what is gone", p.Client.Status().Update(ctx, labelled.DeepCopy()) != nil)
	p.Create(parityOp("locked"))
	p.note("an update of a successor", p.Client.Status().Update(ctx, labelled))
}

func (p *probe) status() {
	ctx, op := p.t.Context(), parityOp("status")
	op.Status.Message = "at creation"
	p.note("create", p.Client.Create(ctx, op), op.Status.Message, op.Generation, op.Status.ObservedGeneration)
	op.Status.Message, op.Spec.ActiveDeadlineSeconds, op.Labels = "by status", new(int64(5)), map[string]string{"a": "b"}
	p.note("update the status", p.Client.Status().Update(ctx, op))
	p.Get(op)
	p.note("after that", op.Status.Message, op.Spec.ActiveDeadlineSeconds == nil, op.Labels, op.Generation)
	op.Status.Message, op.Spec.ActiveDeadlineSeconds = "by update", new(int64(6))
	p.note("update", p.Client.Update(ctx, op), op.Status.Message, op.Generation)
	p.Annotate(op, "a", "b")
	p.note("annotate", op.Generation)
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"message":null}}`))
	p.note("patch a field away", p.Client.Status().Patch(ctx, op, patch))
	p.Get(op)
	p.note("after that", op.Status.Message, op.Generation)
}

func (p *probe) schemas() {
	ctx := p.t.Context()
	pool := &v1alpha1.StoragePool{ObjectMeta: harness.Meta("defaulted"), Spec: v1alpha1.StoragePoolSpec{ClusterName: "cluster"}}
	p.note("defaults", p.Client.Create(ctx, pool), pool.Spec.DeletionPolicy, pool.Status.ObservedGeneration)
	unknown := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unheardOf":1}}`))
	p.note("an unknown field", p.Client.Patch(ctx, pool, unknown), pool.Generation)
	op := parityOp("invalid")
	op.Spec.Action = "explode"
	p.note("a value outside an enum", p.Client.Create(ctx, op))
	pool.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "True", Reason: "no reason!", LastTransitionTime: metav1.Now()}}
	p.note("an invalid status", p.Client.Status().Update(ctx, pool.DeepCopy()))
	pool.Status.Conditions[0].Reason = "Fine"
	pool.Status.Conditions = append(pool.Status.Conditions, pool.Status.Conditions[0])
	p.note("a duplicate key", p.Client.Status().Update(ctx, pool))
	p.note("an invalid name", p.Client.Create(ctx, parityOp("Not_A_Name")))
	op = parityOp("elsewhere")
	op.Labels = map[string]string{"a": "not a value"}
	p.note("an invalid label", p.Client.Create(ctx, op))
	op.Labels, op.Namespace = nil, "missing"
	p.note("a missing namespace", p.Client.Create(ctx, op))
	p.note("a dry run", p.Client.Create(ctx, parityOp("dry"), client.DryRunAll), p.Client.Delete(ctx, parityOp("dry")))
}

func (p *probe) finalizers() {
	ctx, op := p.t.Context(), parityOp("held")
	op.Finalizers = []string{"example.com/hold"}
	p.Create(op)
	p.note("another's UID", p.Client.Delete(ctx, op, client.Preconditions{UID: new(types.UID("other"))}))
	p.Delete(op)
	p.Get(op)
	p.note("deleted", op.DeletionTimestamp != nil, op.Generation, p.Client.Status().Update(ctx, op))
	more := op.DeepCopy()
	more.Finalizers = append(more.Finalizers, "example.com/late")
	p.note("a late finalizer", p.Client.Update(ctx, more))
	op.Finalizers = nil
	p.note("the last finalizer goes", p.Client.Update(ctx, op), p.Client.Get(ctx, client.ObjectKeyFromObject(op), op))
}

func (p *probe) garbage() {
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: sandbox.Namespace, GenerateName: "owner-"}}
		p.Create(owner)
		child := &corev1.Secret{ObjectMeta: harness.Meta(owner.Name)}
		child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
		p.Create(child)
		p.note(string(policy), len(owner.Name), p.Client.Delete(p.t.Context(), owner, client.PropagationPolicy(policy)))
		p.WaitGone(owner)
		if policy == metav1.DeletePropagationOrphan {
			p.WaitFor(child, func() bool { return len(child.OwnerReferences) == 0 })
		} else {
			p.WaitGone(child)
		}
	}
}

func (p *probe) watches() {
	ctx, selector := p.t.Context(), client.MatchingLabels{"watched": "yes"}
	var list corev1.ConfigMapList
	require.NoError(p.t, p.Client.List(ctx, &list, selector))
	object := &corev1.ConfigMap{ObjectMeta: harness.Meta("watched")}
	p.Create(object)
	for _, edit := range []func(){
		func() { object.Labels = selector },
		func() { object.Data = map[string]string{"a": "b"} },
		func() { object.Labels = nil },
		func() { object.Labels = selector },
	} {
		p.Edit(object, edit)
	}
	since := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}}
	require.NoError(p.t, p.Client.List(ctx, &list, client.MatchingFields{"metadata.name": object.Name}))
	p.note("by name", len(list.Items))
	p.Delete(object)
	watcher, err := p.Client.Watch(ctx, &list, selector, since)
	require.NoError(p.t, err)
	defer watcher.Stop()
	for range 5 {
		p.note("event", (<-watcher.ResultChan()).Type)
	}
}

func (p *probe) apply() {
	object := &corev1.ConfigMap{ObjectMeta: harness.Meta("applied")}
	apply := func(data map[string]string) error {
		configuration := corev1ac.ConfigMap(object.Name, object.Namespace).WithData(data)
		err := p.Client.Apply(p.t.Context(), configuration, client.FieldOwner("parity"), client.ForceOwnership)
		p.Get(object)
		return err
	}
	p.note("create", apply(map[string]string{"kept": "1", "dropped": "2"}), object.Data)
	p.Edit(object, func() { object.Data["kept"], object.Data["foreign"] = "edited", "3" })
	p.note("apply over an edit", apply(map[string]string{"kept": "1"}), object.Data)
	version := object.ResourceVersion
	p.note("apply again", apply(map[string]string{"kept": "1"}), object.ResourceVersion == version)
}

func (p *probe) builtIns() {
	ctx := p.t.Context()
	secret := &corev1.Secret{ObjectMeta: harness.Meta("text"), StringData: map[string]string{"a": "b"}}
	p.note("a Secret", p.Client.Create(ctx, secret), secret.Data, secret.Type)
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "fixed"}, Provisioner: "example.com/none"}
	p.note("a StorageClass", p.Client.Create(ctx, class), *class.ReclaimPolicy, *class.VolumeBindingMode)
	class.Parameters = map[string]string{"a": "b"}
	p.note("its parameters", p.Client.Update(ctx, class))
}

func parityPod(name string) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: harness.Meta(name),
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "example.com/app"}}},
	}
	pod.Labels = map[string]string{"app": name}
	return pod
}

func (p *probe) eviction() {
	ctx := p.t.Context()
	running, unready, pending := parityPod("evicted"), parityPod("evicted"), parityPod("evicted")
	unready.Name, unready.Spec.ReadinessGates = "unready", []corev1.PodReadinessGate{{ConditionType: "example.com/never"}}
	pending.Name, pending.Spec.NodeSelector = "pending", map[string]string{"no": "where"}
	pdb := &policyv1.PodDisruptionBudget{ObjectMeta: harness.Meta("closed"), Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1000)), Selector: metav1.SetAsLabelSelector(running.Labels),
	}}
	p.Create(running, unready, pending)
	for _, pod := range []*corev1.Pod{running, unready} {
		p.WaitFor(pod, func() bool { return pod.Status.Phase == corev1.PodRunning })
	}
	p.Create(pdb)
	p.BudgetsAre(1)
	p.note("behind a closed PDB", p.Evict(running), p.Evict(unready), p.Evict(pending))
	p.Delete(pdb)
	dryRun := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
	p.note("a dry run", p.Client.SubResource("eviction").Create(ctx, running, dryRun))
	p.Get(running)
	p.note("after that", running.DeletionTimestamp == nil, len(running.Spec.Tolerations), *running.Spec.TerminationGracePeriodSeconds)
	p.note("without a PDB", p.Evict(running))
	p.WaitGone(running)
	p.note("once it is gone", p.Evict(running))
}

func (p *probe) workloads() {
	pod := parityPod("daemon")
	set := &appsv1.DaemonSet{ObjectMeta: harness.Meta("daemon"), Spec: appsv1.DaemonSetSpec{
		Selector:       metav1.SetAsLabelSelector(pod.Labels),
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
		Template:       corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
	}}
	p.Create(set)
	p.WaitFor(set, func() bool { return set.Status.NumberReady == 1 })
	p.Edit(set, func() { set.Spec.Template.Spec.Containers[0].Image = "example.com/next" })
	p.WaitFor(set, func() bool { return set.Status.ObservedGeneration == set.Generation })
	var pods corev1.PodList
	require.NoError(p.t, p.Client.List(p.t.Context(), &pods, client.MatchingLabels(pod.Labels)))
	require.Len(p.t, pods.Items, 1)
	p.note("an outdated pod", set.Annotations[appsv1.DeprecatedTemplateGeneration], pods.Items[0].Labels["pod-template-generation"],
		set.Status.CurrentNumberScheduled, set.Status.UpdatedNumberScheduled)

	pod = parityPod("job")
	pod.Spec.RestartPolicy, pod.Spec.Containers[0].Command = corev1.RestartPolicyNever, []string{"/ballast", "paths", "validate"}
	job := &batchv1.Job{ObjectMeta: harness.Meta("failing"), Spec: batchv1.JobSpec{BackoffLimit: new(int32(0))}}
	job.Spec.Template.Spec = pod.Spec
	p.Create(job)
	p.WaitFor(job, func() bool { return len(job.Status.Conditions) > 0 })
	require.NoError(p.t, p.Client.List(p.t.Context(), &pods, client.MatchingLabels{batchv1.ControllerUidLabel: string(job.UID)}))
	p.note("a Job that fails", job.Status.Conditions[0].Reason, len(pods.Items), pods.Items[0].Status.Phase)
}
