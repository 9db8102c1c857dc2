package cluster

import (
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// createOrAdopt stores the UUID of the backend's cluster, which it creates unless it finds one. Names
// are unique there, so a creation whose reply was lost is found by the next reconcile.
func (s *clusterScope) createOrAdopt(ctx context.Context, want simplyblock.NewCluster) error {
	st := &s.cluster.Status
	if st.Phase == "" {
		st.Phase, st.SubPhase = "creation", "creating"
		status.MarkWaiting(s.cluster, v1alpha1.ReasonProgressing, "creating the cluster in the backend")
		if err := s.writer.Save(ctx); err != nil {
			return err
		}
	}
	id, err := s.find(ctx)
	adopted := id != ""
	if err == nil && !adopted {
		id, err = s.create(ctx, want)
	}
	if err != nil {
		return err
	}
	if err := s.checkNotOwned(ctx, id); err != nil {
		return err
	}
	if adopted {
		log.FromContext(ctx).Info("Adopting a cluster that the backend already has", "uuid", id)
	}
	st.UUID, st.CreatedWith = id, record(s.cluster, want)
	return s.writer.Save(ctx)
}

// find returns the UUID of the cluster to adopt, if there is one.
func (s *clusterScope) find(ctx context.Context) (string, error) {
	if id, err := s.clusterFromUpgradeSecret(ctx); id != "" || err != nil {
		return id, err
	}
	clusters, err := s.backend.Clusters(ctx)
	if simplyblock.IsBare(err) {
		return "", status.Waiting(v1alpha1.ReasonBlocked,
			"the backend cannot list its clusters, as happens while one of them removes a node").Retried()
	}
	if err != nil {
		return "", status.BackendError("looking for an existing cluster", err)
	}
	if i := slices.IndexFunc(clusters, func(c storage.Cluster) bool { return c.Name == s.cluster.Name }); i >= 0 {
		return clusters[i].ID, nil
	}
	return "", nil
}

func (s *clusterScope) create(ctx context.Context, want simplyblock.NewCluster) (string, error) {
	if s.resolver != nil {
		if err := checkEndpoints(ctx, s.resolver, want); err != nil {
			return "", err
		}
	}
	if want.Backup != nil {
		name := s.cluster.Spec.Backup.CredentialsSecretRef.Name
		var err error
		if want.Backup.AccessKeyID, want.Backup.SecretAccessKey, err = s.readBackupKeys(ctx); err != nil {
			return "", err
		}
		if want.Backup.AccessKeyID == "" || want.Backup.SecretAccessKey == "" {
			return "", status.Waiting(v1alpha1.ReasonBlocked,
				"spec.backup.credentialsSecretRef: create Secret %q with the keys access_key_id and secret_access_key", name).Retried()
		}
		s.cluster.Status.BackupKeys = fingerprint(want.Backup.AccessKeyID, want.Backup.SecretAccessKey)
	}
	log.FromContext(ctx).Info("Creating the cluster", "reason", "the backend has none of this name")
	created, err := s.backend.CreateCluster(ctx, want)
	if err != nil {
		return "", status.BackendError("creating the cluster", err)
	}
	return created.ID, nil
}

// checkNotOwned refuses a cluster that another StorageCluster already has. Otherwise an object of
// the same name in another namespace would reach that cluster's data.
func (s *clusterScope) checkNotOwned(ctx context.Context, id string) error {
	var clusters v1alpha1.StorageClusterList
	if err := s.Live.List(ctx, &clusters); err != nil {
		return fmt.Errorf("listing StorageClusters: %w", err)
	}
	for _, other := range clusters.Items {
		if other.Status.UUID == id && other.UID != s.cluster.UID {
			return status.Stalled(v1alpha1.ReasonConflict,
				"the backend's cluster already belongs to StorageCluster %s/%s; "+
					"cluster names are shared by all namespaces, so choose another",
				other.Namespace, other.Name).Retried()
		}
	}
	return nil
}
