// Package history_test checks what `kubectl ballast history` tells of all kinds of work.
package history_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim"
)

var one, two = harness.Worker(1), harness.Worker(2)

// as returns the client of a user who may do anything.
func as(t *testing.T, env *sim.Env, user string) client.Client {
	t.Helper()
	config := rest.CopyConfig(env.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	c, err := client.New(config, client.Options{Scheme: env.Client.Scheme(), Mapper: env.Client.RESTMapper()})
	require.NoError(t, err)
	return c
}

func annotate(t *testing.T, c client.Client, obj client.Object, annotations map[string]string) {
	t.Helper()
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
	require.NoError(t, err)
	require.NoError(t, c.Patch(t.Context(), obj, client.RawPatch(types.MergePatchType, patch)))
}

func history(t *testing.T, env *sim.Env, flags ...string) (entries []v1alpha1.HistoryEntry) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(env.Plugin(append([]string{"history", "-o", "json"}, flags...)...)), &entries))
	return entries
}

// ended waits until the history has that many finished entries of the kind, and returns them, newest first.
func ended(t *testing.T, env *sim.Env, kind string, count int, flags ...string) (entries []v1alpha1.HistoryEntry) {
	t.Helper()
	env.Eventually(func() error {
		all := history(t, env, flags...)
		entries = slices.DeleteFunc(slices.Clone(all), func(e v1alpha1.HistoryEntry) bool { return e.Kind != kind || e.EndedAt == nil })
		if len(entries) != count {
			return fmt.Errorf("want %d finished entries of kind %s in %+v", count, kind, all)
		}
		return nil
	})
	return entries
}

// begun waits for an entry of the request.
func begun(t *testing.T, env *sim.Env, request client.Object) (entry v1alpha1.HistoryEntry) {
	t.Helper()
	env.Eventually(func() error {
		for _, entry = range history(t, env) {
			if entry.UID == request.GetUID() {
				return nil
			}
		}
		return fmt.Errorf("%s has no entry", request.GetName())
	})
	return entry
}

func told(entry v1alpha1.HistoryEntry) string {
	return fmt.Sprintf("%s | %s | %s", entry.What, entry.Requester, entry.Outcome)
}
