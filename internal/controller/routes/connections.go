package routes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/pathjob"
	"github.com/ballast-storage/ballast/internal/storage"
)

var errNoPaths = errors.New("the backend lists none")

// connections lists the paths of one node's volumes through the nodes that are up. Such volumes
// differ in their paths only by fabric and by whether they have standbys, so one of each kind is
// asked for.
func (r *Reconciler) connections(ctx context.Context, cluster string, state *storage.State, volumes []storage.Volume) ([]v1alpha1.Connection, error) {
	type kind struct {
		fabric string
		ha     bool
	}
	byKind, subsystems := map[kind][]storage.Path{}, sets.New[string]()
	var all []storage.Path
	for _, volume := range volumes {
		if !volume.Ready || subsystems.Has(volume.NQN) {
			continue
		}
		subsystems.Insert(volume.NQN)
		k := kind{volume.Fabric, volume.HA}
		if _, asked := byKind[k]; !asked {
			var err error
			if byKind[k], err = r.livePaths(ctx, cluster, state, volume); err != nil {
				return nil, fmt.Errorf("asking for the paths of %s: %w", volume, err)
			}
		}
		for _, path := range byKind[k] {
			path.NQN = volume.NQN
			all = append(all, path)
		}
	}
	return pathjob.Connections(all), nil
}

func (r *Reconciler) livePaths(ctx context.Context, cluster string, state *storage.State, volume storage.Volume) ([]storage.Path, error) {
	paths, err := r.Backend.Paths(ctx, cluster, volume)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errNoPaths
	}
	primary, _ := state.Node(volume.NodeID)
	var live []string
	for _, id := range []string{primary.ID, primary.SecondaryID, volume.TertiaryID} {
		if node, _ := state.Node(id); node.Serving() {
			addresses, err := r.Backend.Addresses(ctx, cluster, id)
			if err != nil {
				return nil, err
			}
			live = append(append(live, node.Host), addresses...)
		}
	}
	return slices.DeleteFunc(paths, func(path storage.Path) bool { return !slices.Contains(live, path.IP) }), nil
}
