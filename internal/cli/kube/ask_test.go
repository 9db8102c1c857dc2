package kube_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

func TestAnAPIServerThatGoesAwayIsNotTakenForTheOperator(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion":"storage.simplyblock.io/v1alpha1","kind":"StorageReview","metadata":{"namespace":"a","name":"b"}}`)
	}))
	defer server.Close()
	flags := genericclioptions.NewConfigFlags(false)
	flags.APIServer, flags.KubeConfig, flags.Namespace = &server.URL, new(os.DevNull), new("a")
	c, err := kube.Connect(flags, nil)
	require.NoError(t, err)

	_, err = c.Ask(t.Context(), &v1alpha1.StorageCluster{ObjectMeta: metav1.ObjectMeta{Namespace: "a"}}, v1alpha1.StorageReviewSpec{})
	require.ErrorContains(t, err, "cannot reach the API server: ")
}
