package backupchain

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/policy/retention"
	"github.com/ballast-storage/ballast/internal/status"
)

// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupchains,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=storage.simplyblock.io,resources=backupchains/status,verbs=update

// NewChain returns a volume's BackupChain with only its name and spec set.
func NewChain(cluster *v1alpha1.StorageCluster, volume string) *v1alpha1.BackupChain {
	return &v1alpha1.BackupChain{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: volume},
		Spec:       v1alpha1.BackupChainSpec{ClusterName: cluster.Name},
	}
}

// Record changes the status of a volume's BackupChain, which it creates if need be. It does
// nothing once the cluster's namespace is being deleted.
func Record(
	ctx context.Context, env deps.Env, cluster *v1alpha1.StorageCluster, volume string, change func(*v1alpha1.BackupChainStatus),
) error {
	// The chain's controller also creates it, and deletes one that is still empty.
	raced := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	return retry.OnError(retry.DefaultRetry, raced, func() error {
		chain := NewChain(cluster, volume)
		err := env.Live.Get(ctx, client.ObjectKeyFromObject(chain), chain)
		if apierrors.IsNotFound(err) {
			err = env.Client.Create(ctx, chain)
		}
		switch {
		case apierrors.HasStatusCause(err, "NamespaceTerminating"):
			return nil
		case err != nil:
			return fmt.Errorf("opening BackupChain %s: %w", volume, err)
		}
		before := chain.DeepCopy()
		change(&chain.Status)
		return status.SaveStatus(ctx, env.Client, chain, before)
	})
}

// Dropped returns the backups that a chain remembers as unwanted.
func Dropped(status *v1alpha1.BackupChainStatus) retention.Dropped {
	dropped := make(retention.Dropped, len(status.Dropped))
	for i, span := range status.Dropped {
		dropped[i] = retention.Span{From: span.From, To: span.To, Oldest: span.Oldest.Time}
	}
	return dropped
}

// SetDropped stores the unwanted backups in a chain's status.
func SetDropped(status *v1alpha1.BackupChainStatus, dropped retention.Dropped) {
	status.Dropped = nil
	for _, span := range dropped {
		status.Dropped = append(status.Dropped, v1alpha1.BackupSpan{From: span.From, To: span.To, Oldest: metav1.NewTime(span.Oldest)})
	}
}
