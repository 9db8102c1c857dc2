package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/examples"
)

// The names of the example's objects.
const (
	ExampleCluster  = "simplyblock-cluster"
	ExampleSet      = "simplyblock-node"
	ExamplePool     = "production-pool"
	ExampleS3Secret = "backup-credentials"
	ExampleClass    = "simplyblock-" + Namespace + "-" + ExampleCluster + "-" + ExamplePool
)

// MinExampleWorkers is the three storage workers that a 1+1 cluster needs, and the spare.
const MinExampleWorkers = 4

// Example is the cluster of the examples folder. The hooks may edit each object before it is created.
type Example struct {
	// Volumes is the number of PVCs, from data-0 on. Each gets a pod.
	Volumes     int
	EditCluster func(*v1alpha1.StorageCluster)
	EditSet     func(*v1alpha1.StorageNodeSet)
	EditPool    func(*v1alpha1.StoragePool)
}

// resource is an object of one of Ballast's kinds.
type resource interface {
	client.Object
	Standard() *v1alpha1.StandardStatus
}

// CreateExample builds a storage cluster on all workers but the last, and waits until it is ready for
// maintenance. Volumes are dealt over the storage nodes in turn, and their pods over the workers.
func (s *Testbed) CreateExample(ctx context.Context, example Example) ([]Volume, error) {
	workers := s.Workers.Names()
	cluster, clusterErr := readExample[v1alpha1.StorageCluster]("cluster.yaml")
	set, setErr := readExample[v1alpha1.StorageNodeSet]("nodes.yaml")
	pool, poolErr := readExample[v1alpha1.StoragePool]("pool.yaml")
	if err := errors.Join(clusterErr, setErr, poolErr); err != nil {
		return nil, err
	}
	if err := s.configureBackups(ctx, cluster); err != nil {
		return nil, err
	}
	set.Spec.WorkerNodes = workers[:len(workers)-1]
	resources := []resource{edited(cluster, example.EditCluster), edited(set, example.EditSet), edited(pool, example.EditPool)}
	for _, r := range resources {
		if err := s.Client.Create(ctx, r); err != nil {
			return nil, fmt.Errorf("create %s: %w", r.GetName(), err)
		}
	}
	for _, r := range resources {
		if err := Until(ctx, func(ctx context.Context) error { return s.checkReady(ctx, r) }); err != nil {
			return nil, err
		}
	}
	volumes, err := s.addExampleVolumes(ctx, example.Volumes, fmt.Sprintf("simplyblock-%s-%s-%s", pool.Namespace, cluster.Name, pool.Name))
	if err != nil {
		return nil, err
	}
	return volumes, Until(ctx, s.CheckPaths)
}

// configureBackups points the cluster at Testbed.S3. With no endpoint, the backend and the operator take the embedded server.
func (s *Testbed) configureBackups(ctx context.Context, cluster *v1alpha1.StorageCluster) error {
	target := s.S3
	cluster.Spec.Backup = &v1alpha1.BackupSettings{
		CredentialsSecretRef: v1alpha1.SecretReference{Name: ExampleS3Secret}, LocalEndpoint: target.Endpoint,
	}
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: ExampleS3Secret},
		StringData: map[string]string{
			"access_key_id":     cmp.Or(target.AccessKeyID, s.EmbeddedS3.AccessKeyID),
			"secret_access_key": cmp.Or(target.SecretAccessKey, s.EmbeddedS3.SecretAccessKey),
		},
	}
	if err := s.Client.Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("create %s: %w", ExampleS3Secret, err)
	}
	return nil
}

func readExample[T any](file string) (*T, error) {
	object := new(T)
	content, err := examples.FS.ReadFile(file)
	if err == nil {
		err = yaml.UnmarshalStrict(content, object)
	}
	if err != nil {
		return nil, fmt.Errorf("read the example %s: %w", file, err)
	}
	return object, nil
}

func edited[T resource](object T, edit func(T)) T {
	if edit != nil {
		edit(object)
	}
	return object
}

func (s *Testbed) checkReady(ctx context.Context, r resource) error {
	if err := s.Client.Get(ctx, client.ObjectKeyFromObject(r), r); err != nil {
		return err
	}
	switch ready := meta.FindStatusCondition(r.Standard().Conditions, v1alpha1.ConditionReady); {
	case ready == nil:
		return fmt.Errorf("%s has no Ready condition", r.GetName())
	case !meta.IsStatusConditionTrue(r.Standard().Conditions, v1alpha1.ConditionReady):
		return fmt.Errorf("%s is not ready: %s: %s", r.GetName(), ready.Reason, ready.Message)
	}
	return nil
}

func (s *Testbed) addExampleVolumes(ctx context.Context, count int, class string) ([]Volume, error) {
	nodes, err := s.StorageNodes(ctx)
	if err != nil {
		return nil, err
	}
	workers := s.Workers.Names()
	volumes := make([]Volume, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range volumes {
		options := VolumeOptions{Class: class, Worker: workers[i%len(workers)]}
		if len(nodes) > 0 {
			options.StorageNode = nodes[i%len(nodes)].Status.UUID
		}
		group.Go(func() (err error) {
			volumes[i], err = s.AddVolume(ctx, fmt.Sprint("data-", i), options)
			return err
		})
	}
	return volumes, group.Wait()
}

// StorageNodes returns the StorageNodes in the order of their workers and slots.
func (s *Testbed) StorageNodes(ctx context.Context) ([]v1alpha1.StorageNode, error) {
	var list v1alpha1.StorageNodeList
	if err := s.Client.List(ctx, &list, client.InNamespace(Namespace)); err != nil {
		return nil, fmt.Errorf("list StorageNodes: %w", err)
	}
	workers := s.Workers.Names()
	slices.SortFunc(list.Items, func(a, b v1alpha1.StorageNode) int {
		return cmp.Or(
			cmp.Compare(slices.Index(workers, a.Spec.WorkerNode), slices.Index(workers, b.Spec.WorkerNode)),
			cmp.Compare(ptr.Deref(a.Spec.SocketIndex, 0), ptr.Deref(b.Spec.SocketIndex, 0)),
		)
	})
	return list.Items, nil
}
