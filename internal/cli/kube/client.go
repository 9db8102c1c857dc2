// Package kube is the plugin's access to Kubernetes: it finds objects by the names that people
// use, follows them, and puts questions to the operator.
package kube

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// usualNamespace is searched when the caller may not list clusters in all namespaces.
const usualNamespace = "simplyblock"

// Client is a connection, with the scope that the flags give it.
type Client struct {
	client.WithWatch
	Config *rest.Config
	// Namespace is that of -n, or empty. Home is that or else the kubeconfig's.
	Namespace, Home string
	// Cluster, if set, is the only StorageCluster to consider.
	Cluster string
	// OperatorTimeout is how long the operator may take to react to a question.
	OperatorTimeout time.Duration
}

// Connect reads the kubeconfig. It makes no request.
func Connect(flags *genericclioptions.ConfigFlags, warnings rest.WarningHandler) (*Client, error) {
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.QPS, config.WarningHandler = -1, warnings
	c := &Client{Config: config, Namespace: *flags.Namespace}
	if c.Home, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(
		v1alpha1.AddToScheme,
		corev1.AddToScheme,
		admissionv1.AddToScheme,
		appsv1.AddToScheme,
		batchv1.AddToScheme,
		policyv1.AddToScheme,
		storagev1.AddToScheme,
	)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper, err := flags.ToRESTMapper()
	if err != nil {
		return nil, fmt.Errorf("preparing API discovery: %w", err)
	}
	c.WithWatch, err = client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	return c, err
}

// Kind returns an object's group, version and kind, which typed objects do not carry.
func (c *Client) Kind(obj runtime.Object) schema.GroupVersionKind {
	kind, _ := c.GroupVersionKindFor(obj) // Every kind that the plugin uses is in the scheme.
	return kind
}

// Ref names an object as Kind/name.
func (c *Client) Ref(obj client.Object) string { return c.Kind(obj).Kind + "/" + obj.GetName() }

// ErrNotInstalled means that the API server lacks one of Ballast's kinds.
var ErrNotInstalled = errors.New("this Kubernetes cluster does not serve Ballast's resources; install its CRDs, or check --context")

// isNotServed reports whether a list or create failed for lack of the CRD. Discovery usually finds
// that out; the API server says NotFound when the cached discovery is older than the CRD's deletion.
func isNotServed(err error) bool { return meta.IsNoMatchError(err) || apierrors.IsNotFound(err) }

func (c *Client) fallbacks() []string {
	return slices.Compact([]string{cmp.Or(c.Namespace, c.Home), usualNamespace})
}
