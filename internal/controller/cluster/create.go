package cluster

import (
	"context"
	"fmt"
	"slices"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fleet"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
)

// establish stores the UUID of the backend's cluster, which it creates unless it finds one. Names
// are unique there, so a creation whose reply was lost is found by the next pass.
func (p *pass) establish(ctx context.Context, want storage.NewCluster) error {
	status := &p.cluster.Status
	if status.Phase == "" {
		status.Phase, status.SubPhase = "creation", "creating"
		operation.MarkWaiting(p.cluster, v1alpha1.ReasonProgressing, "creating the cluster in the backend")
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
	status.UUID, status.CreatedWith = id, record(p.cluster, want)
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
			return "", fleet.Stall(v1alpha1.ReasonInvalidSpec, "key uuid of Secret %s is not a UUID; correct it, or delete the Secret", upgrade.Name).Retried()
		}
		backend, err := p.backend.Cluster(ctx, id)
		if err != nil {
			return "", fleet.BackendError("reading the cluster that Secret "+upgrade.Name+" names", err)
		}
		if backend.Secret != storage.Secret(upgrade.Data[keySecret]) {
			// Without this proof, a Secret in any namespace could take over any cluster.
			return "", fleet.Stall(v1alpha1.ReasonInvalidSpec, "key secret of Secret %s is not the secret of cluster %s; correct it", upgrade.Name, id).Retried()
		}
		return id, nil
	}
	clusters, err := p.backend.Clusters(ctx)
	if simplyblock.IsBare(err) {
		return "", fleet.Wait(v1alpha1.ReasonBlocked, "the backend cannot list its clusters, as happens while one of them removes a node").Retried()
	} else if err != nil {
		return "", fleet.BackendError("looking for an existing cluster", err)
	}
	if i := slices.IndexFunc(clusters, func(c storage.Cluster) bool { return c.Name == p.cluster.Name }); i >= 0 {
		return clusters[i].ID, nil
	}
	return "", nil
}

func (p *pass) create(ctx context.Context, want storage.NewCluster) (string, error) {
	if p.resolver != nil {
		if err := checkEndpoints(ctx, p.resolver, want); err != nil {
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
			return "", fleet.Wait(v1alpha1.ReasonBlocked,
				"spec.backup.credentialsSecretRef: create Secret %q with the keys access_key_id and secret_access_key", name).Retried()
		}
	}
	created, err := p.backend.CreateCluster(ctx, want)
	if err != nil {
		return "", fleet.BackendError("creating the cluster", err)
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
			return fleet.Stall(v1alpha1.ReasonConflict,
				"the backend's cluster already belongs to StorageCluster %s/%s; cluster names are shared by all namespaces, so choose another",
				other.Namespace, other.Name).Retried()
		}
	}
	return nil
}
