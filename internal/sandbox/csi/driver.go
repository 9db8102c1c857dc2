package csi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ballast-storage/ballast/internal/sandbox/loop"
)

const (
	// DriverName is the provisioner of simplyblock's StorageClasses.
	DriverName = "csi.simplyblock.io"
	// SecretName is the Secret that lists the storage clusters.
	SecretName = "simplyblock-csi-secret-v2" //nolint:gosec // A name, not a credential.
)

// Driver provisions, finds and deletes volumes.
type Driver struct {
	client     client.Client
	uncached   client.Reader
	events     events.EventRecorder
	namespace  string
	backendURL string
	transport  http.RoundTripper
}

// New adds a Driver to mgr. It reads its Secret from namespace, but whichever endpoint that
// names, it calls only backendURL: nothing in a sandbox may reach another machine.
func New(mgr manager.Manager, namespace, backendURL string, transport http.RoundTripper) (*Driver, error) {
	d := &Driver{
		client: mgr.GetClient(), uncached: mgr.GetAPIReader(), events: mgr.GetEventRecorder(DriverName),
		namespace: namespace, backendURL: backendURL, transport: transport,
	}
	return d, errors.Join(
		loop.For(mgr, &corev1.PersistentVolumeClaim{}).Complete(reconcile.AsReconciler(d.client, provisioner{d})),
		loop.For(mgr, &corev1.PersistentVolumeClaim{}).Named("resizer").Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(claimsOf)).
			Complete(reconcile.AsReconciler(d.client, resizer{d})),
		loop.For(mgr, &corev1.PersistentVolume{}).Complete(reconcile.AsReconciler(d.client, reclaimer{d})),
	)
}

// HostNQN is the name by which the driver connects from a worker.
func HostNQN(nodeUID types.UID) string { return "nqn.2014-08.io.simplyblock:uuid:" + string(nodeUID) }

// poolAPI returns a client whose paths start at a pool, which is given by name or UUID.
func (d *Driver) poolAPI(ctx context.Context, clusterID, pool string) (api REST, poolID string, err error) {
	secret, err := d.clusterSecret(ctx, clusterID)
	if err != nil {
		return REST{}, "", err
	}
	api = REST{URL: d.backendURL + "/api/v2/clusters/" + url.PathEscape(clusterID) + "/storage-pools", Token: secret, Transport: d.transport}
	if poolID = pool; uuid.Validate(pool) != nil {
		if poolID, err = findByName(ctx, api, "/", pool); err != nil {
			return REST{}, "", fmt.Errorf("find the pool: %w", err)
		}
	}
	api.URL += "/" + poolID
	return api, poolID, nil
}

func (d *Driver) clusterSecret(ctx context.Context, clusterID string) (string, error) {
	var secret corev1.Secret
	if err := d.uncached.Get(ctx, client.ObjectKey{Namespace: d.namespace, Name: SecretName}, &secret); err != nil {
		return "", fmt.Errorf("read the CSI Secret: %w", err)
	}
	var content struct {
		Clusters []struct {
			ID       string `json:"cluster_id"`
			Endpoint string `json:"cluster_endpoint"`
			Secret   string `json:"cluster_secret"`
		} `json:"clusters"`
	}
	if json.Unmarshal(secret.Data["secret.json"], &content) != nil {
		return "", fmt.Errorf("the Secret %s holds no valid secret.json", SecretName)
	}
	for _, cluster := range content.Clusters {
		if cluster.ID == clusterID && cluster.Endpoint != "" {
			return cluster.Secret, nil
		}
	}
	return "", fmt.Errorf("the Secret %s has no entry with an endpoint for cluster %q", SecretName, clusterID)
}

func findByName(ctx context.Context, api REST, collection, name string) (string, error) {
	var items []struct{ ID, Name string }
	if _, err := api.Call(ctx, http.MethodGet, collection, nil, &items); err != nil {
		return "", err
	}
	for _, item := range items {
		if item.Name == name {
			return item.ID, nil
		}
	}
	return "", fmt.Errorf("none is named %q", name)
}
