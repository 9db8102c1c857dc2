package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// establish stores the UUID of the backend's cluster, which it creates unless it finds one. Names
// are unique there, so a creation whose reply was lost is found by the next pass.
func (p *pass) establish(ctx context.Context, want simplyblock.NewCluster) error {
	st := &p.cluster.Status
	if st.Phase == "" {
		st.Phase, st.SubPhase = "creation", "creating"
		status.MarkWaiting(p.cluster, v1alpha1.ReasonProgressing, "creating the cluster in the backend")
		if err := p.save(ctx); err != nil {
			return err
		}
	}
	id, err := p.find(ctx)
	if err == nil && id == "" {
		id, err = p.create(ctx, want)
	}
	if err != nil {
		return err
	}
	if err := p.checkUnclaimed(ctx, id); err != nil {
		return err
	}
	st.UUID, st.CreatedWith = id, record(p.cluster, want)
	return p.save(ctx)
}

// find returns the UUID of the cluster to adopt, if there is one.
func (p *pass) find(ctx context.Context) (string, error) {
	upgrade, err := p.readSecret(ctx, p.cluster.Namespace, "simplyblock-"+p.cluster.Name+"-upgrade")
	if err != nil {
		return "", err
	}
	if upgrade.UID != "" {
		id, ok := storage.ParseUUID(string(upgrade.Data[keyUUID]))
		if !ok {
			return "", status.Stalled(v1alpha1.ReasonInvalidSpec, "key uuid of Secret %s is not a UUID; correct it, or delete the Secret", upgrade.Name).
				Retried()
		}
		backend, err := p.Backend.Cluster(ctx, id)
		if err != nil {
			return "", status.BackendError("reading the cluster that Secret "+upgrade.Name+" names", err)
		}
		if backend.Secret != storage.Secret(upgrade.Data[keySecret]) {
			// Without this proof, a Secret in any namespace could take over any cluster.
			return "", status.Stalled(v1alpha1.ReasonInvalidSpec, "key secret of Secret %s is not the secret of cluster %s; correct it", upgrade.Name, id).
				Retried()
		}
		return id, nil
	}
	clusters, err := p.Backend.Clusters(ctx)
	if simplyblock.IsBare(err) {
		return "", status.Waiting(v1alpha1.ReasonBlocked, "the backend cannot list its clusters, as happens while one of them removes a node").
			Retried()
	} else if err != nil {
		return "", status.BackendError("looking for an existing cluster", err)
	}
	if i := slices.IndexFunc(clusters, func(c storage.Cluster) bool { return c.Name == p.cluster.Name }); i >= 0 {
		return clusters[i].ID, nil
	}
	return "", nil
}

func (p *pass) create(ctx context.Context, want simplyblock.NewCluster) (string, error) {
	if p.Resolver != nil {
		if err := checkEndpoints(ctx, p.Resolver, want); err != nil {
			return "", err
		}
	}
	if want.Backup != nil {
		name := p.cluster.Spec.Backup.CredentialsSecretRef.Name
		secret, err := p.readSecret(ctx, p.cluster.Namespace, name)
		if err != nil {
			return "", err
		}
		want.Backup.AccessKeyID = storage.Secret(secret.Data["access_key_id"])
		want.Backup.SecretAccessKey = storage.Secret(secret.Data["secret_access_key"])
		if want.Backup.AccessKeyID == "" || want.Backup.SecretAccessKey == "" {
			return "", status.Waiting(v1alpha1.ReasonBlocked,
				"spec.backup.credentialsSecretRef: create Secret %q with the keys access_key_id and secret_access_key", name).Retried()
		}
	}
	created, err := p.Backend.CreateCluster(ctx, want)
	if err != nil {
		return "", status.BackendError("creating the cluster", err)
	}
	return created.ID, nil
}

// checkUnclaimed keeps a namesake in another namespace from reaching a cluster's data.
func (p *pass) checkUnclaimed(ctx context.Context, id string) error {
	var clusters v1alpha1.StorageClusterList
	if err := p.Live.List(ctx, &clusters); err != nil {
		return fmt.Errorf("listing StorageClusters: %w", err)
	}
	for _, other := range clusters.Items {
		if other.Status.UUID == id && other.UID != p.cluster.UID {
			return status.Stalled(v1alpha1.ReasonConflict,
				"the backend's cluster already belongs to StorageCluster %s/%s; cluster names are shared by all namespaces, so choose another",
				other.Namespace, other.Name).Retried()
		}
	}
	return nil
}
