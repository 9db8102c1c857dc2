// Package bench_test sets what Ballast's work takes beside the floor: the backend's own time.
// docs/evidence.md has the method.
package bench_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// The backend's times, and the operator's settle time, in seconds.
const (
	shutdown, restart, resync, migration, settle = 1, 2, 1, 1, 1
	removal                                      = 0.4
)

// usualVolumes is the size of the cluster on which the targets for bytes were set.
const usualVolumes = 200

// restingAfter is longer than any pause within the operator's work, of which the gathering of volume counts is the longest.
const restingAfter = 2200 * time.Millisecond

// timing leaves the operator its production interval for an idle cluster.
var timing = fmt.Sprintf("shutdown=%ds,restart=%ds,sync=%ds,migration=%ds,settle=%ds,remove=%vs,idle=30s",
	shutdown, restart, resync, migration, settle, removal)

// rig is a sandbox whose operator's requests are counted.
type rig struct {
	*harness.Env

	traffic harness.Traffic
	delay   delay
	nodes   []v1alpha1.StorageNode
	// named counts the objects that have been given a name.
	named int
}

func start(b *testing.B, options harness.Options) *rig {
	r := &rig{}
	options.Example, options.Sandbox.Timing = true, timing+options.Sandbox.Timing
	options.Sandbox.WrapBackend = r.delay.wrap
	options.Sandbox = r.traffic.Watch(options.Sandbox)
	r.Env = harness.Start(b, options)
	r.nodes = r.StorageNodes()
	return r
}

// elapsed returns the seconds from the first request's creation until a watch shows that all have ended well.
func (r *rig) elapsed(b *testing.B, kind string, requests ...client.Object) float64 {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind + "List"))
	// A watch from the most recent state makes the API server put the operator's next consistent list off by 0.1 s.
	fromCache := &client.ListOptions{Namespace: sandbox.Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	watcher, err := r.Client.Watch(b.Context(), list, fromCache)
	require.NoError(b, err)
	defer watcher.Stop()
	open := map[string]bool{}
	for _, request := range requests {
		open[request.GetName()] = true
	}
	started, deadline := time.Now(), time.After(harness.Timeout)
	r.Create(requests...)
	for len(open) > 0 {
		select {
		case event := <-watcher.ResultChan():
			request, ok := event.Object.(*unstructured.Unstructured)
			require.True(b, ok, "the watch ended")
			phase, _, _ := unstructured.NestedString(request.Object, "status", "phase")
			require.NotEqual(b, "Failed", phase, "%v", request.Object["status"])
			if phase == "Succeeded" || phase == "Completed" {
				delete(open, request.GetName())
			}
		case <-deadline:
			b.Fatalf("%v did not end", open)
		}
	}
	return time.Since(started).Seconds()
}

// run measures requests from their creation until the cluster is at rest again. Only the time ends with the requests.
func (r *rig) run(b *testing.B, kind string, requests ...client.Object) cost {
	r.awaitRest()
	return r.measure(b, func() float64 {
		seconds := r.elapsed(b, kind, requests...)
		r.awaitRest()
		return seconds
	})
}

// awaitRest waits until every node that is up is in sync, and the operator has neither written nor asked anything for a while.
func (r *rig) awaitRest() {
	last, since := -1, time.Now()
	r.Eventually(func() error {
		writes, requests := r.traffic.Counts()
		if total := writes.Total() + requests.Total(); total != last {
			last, since = total, time.Now()
		}
		if time.Since(since) < restingAfter {
			return errors.New("the operator is at work")
		}
		if slices.ContainsFunc(r.Cluster().Status.Budget.Charges, func(c v1alpha1.Charge) bool { return c.Resyncing }) {
			return errors.New("a node is not in sync")
		}
		return nil
	})
}

// atBothSpeeds runs rows against the sandbox's backend as it is, and again with the real control plane's delays.
func (r *rig) atBothSpeeds(b *testing.B, rows func(b *testing.B, delayed bool)) {
	b.Run("plain", func(b *testing.B) { rows(b, false) })
	r.delay.on.Store(true)
	defer r.delay.on.Store(false)
	b.Run("delayed", func(b *testing.B) { rows(b, true) })
}
