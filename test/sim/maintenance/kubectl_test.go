package maintenance_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

// evictionRetry is how long kubectl waits after a refused eviction.
const evictionRetry = 5 * time.Second

// kubectlDrain does what `kubectl drain --force --ignore-daemonsets` does.
type kubectlDrain struct {
	client  client.Client
	timeout time.Duration
	// dryRun is --dry-run=server.
	dryRun []string
	// disableEviction deletes the pods instead. skipOwnerless leaves pods without a controller alone, as Talos does.
	disableEviction, skipOwnerless bool
}

// drain drains a worker, and returns the messages of the refusals on the way.
func drain(t *testing.T, env *sim.Env, worker string) string {
	t.Helper()
	refusals, err := kubectlDrain{client: env.Client, timeout: env.Timeout}.run(t.Context(), worker)
	require.NoError(t, err, refusals)
	return refusals
}

// drainInVain requires that a drain is still refused after a minute, and returns the refusals.
func drainInVain(t *testing.T, env *sim.Env, worker string) string {
	t.Helper()
	refusals, err := kubectlDrain{client: env.Client, timeout: time.Minute}.run(t.Context(), worker)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	return refusals
}

// dryRunDrain returns the refusals of a dry run. On a worker with storage it never ends by itself.
func dryRunDrain(t *testing.T, env *sim.Env, worker string) string {
	t.Helper()
	command := kubectlDrain{client: env.Client, timeout: 3 * evictionRetry, dryRun: []string{metav1.DryRunAll}}
	refusals, err := command.run(t.Context(), worker)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	return refusals
}

// run cordons the worker, evicts its pods side by side, and waits until they are gone.
func (k kubectlDrain) run(ctx context.Context, worker string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, k.timeout)
	defer cancel()
	cordon := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"unschedulable":true}}`))
	if err := k.client.Patch(ctx, harness.Machine(worker), cordon, &client.PatchOptions{DryRun: k.dryRun}); err != nil {
		return "", fmt.Errorf("cordoning %s: %w", worker, err)
	}
	var list corev1.PodList
	if err := k.client.List(ctx, &list, client.MatchingFields{"spec.nodeName": worker}); err != nil {
		return "", fmt.Errorf("listing the pods of %s: %w", worker, err)
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOf(&pod)
		return owner != nil && owner.Kind == "DaemonSet" || owner == nil && k.skipOwnerless
	})
	var evictions errgroup.Group
	refusals := make([][]string, len(pods))
	for i := range pods {
		evictions.Go(func() (err error) {
			refusals[i], err = k.evict(ctx, &pods[i])
			return err
		})
	}
	err := errors.Join(evictions.Wait(), ctx.Err())
	return strings.Join(slices.Compact(slices.Concat(refusals...)), "\n"), err
}

func (k kubectlDrain) evict(ctx context.Context, pod *corev1.Pod) (refusals []string, err error) {
	err = wait.PollUntilContextCancel(ctx, evictionRetry, true, func(ctx context.Context) (bool, error) {
		if k.disableEviction {
			return true, client.IgnoreNotFound(k.client.Delete(ctx, pod)) // kubectl gives up at a refusal.
		}
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: k.dryRun}}
		err := k.client.SubResource("eviction").Create(ctx, pod, eviction)
		if apierrors.IsTooManyRequests(err) {
			refusals = append(refusals, err.Error())
			return false, nil
		}
		return true, client.IgnoreNotFound(err)
	})
	if err != nil || len(k.dryRun) > 0 {
		return refusals, err
	}
	return refusals, wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var current corev1.Pod
		err := k.client.Get(ctx, client.ObjectKeyFromObject(pod), &current)
		return current.UID != pod.UID, client.IgnoreNotFound(err)
	})
}

// setTaint adds a taint to a worker, or removes it.
func setTaint(t *testing.T, env *sim.Env, worker string, taint corev1.Taint, wanted bool) {
	t.Helper()
	node := harness.Machine(worker)
	// An update, since a patch of the list could undo a taint that Kubernetes has just added.
	env.Eventually(func() error {
		env.Get(node)
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(other corev1.Taint) bool { return other.MatchTaint(&taint) })
		if wanted {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
		return env.Client.Update(t.Context(), node)
	})
}
