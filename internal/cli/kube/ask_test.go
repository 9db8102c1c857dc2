package kube_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

const groupVersion = "storage.simplyblock.io/v1alpha1"

// connect returns a client of an API server that has the given replies, by method and path, and is
// otherwise unavailable.
func connect(t *testing.T, replies map[string]string) *kube.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply, ok := replies[r.Method+" "+r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	flags := genericclioptions.NewConfigFlags(false)
	flags.APIServer, flags.KubeConfig, flags.Namespace, flags.CacheDir = &server.URL, new(os.DevNull), new("a"), new(t.TempDir())
	c, err := kube.Connect(flags, nil)
	require.NoError(t, err)
	return c
}

func TestAnAPIServerThatGoesAwayIsNotTakenForTheOperator(t *testing.T) {
	c := connect(t, map[string]string{
		"GET /api": `{}`,
		"GET /apis": `{"groups":[{"name":"storage.simplyblock.io",
			"versions":[{"groupVersion":"` + groupVersion + `","version":"v1alpha1"}]}]}`,
		"GET /apis/" + groupVersion: `{"groupVersion":"` + groupVersion + `",
			"resources":[{"name":"storagereviews","kind":"StorageReview","namespaced":true}]}`,
		"POST /apis/" + groupVersion + "/namespaces/a/storagereviews": `{"apiVersion":"` + groupVersion + `",
			"kind":"StorageReview","metadata":{"namespace":"a","name":"b"}}`,
	})
	c.OperatorTimeout = 100 * time.Millisecond
	_, err := c.Ask(t.Context(), &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "a"}}, v1alpha1.StorageReviewSpec{})
	require.ErrorContains(t, err, "cannot reach the API server: ")
}

func TestMissingCRDsAreNamed(t *testing.T) {
	c := connect(t, map[string]string{"GET /api": `{}`, "GET /apis": `{}`})
	_, err := c.Clusters(t.Context())
	require.ErrorIs(t, err, kube.ErrNotInstalled)
}
