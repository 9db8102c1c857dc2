package pathjob

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/volumes"
)

const fabricTCP = "tcp"

var errNoPaths = errors.New("the backend lists none")

// Backend lists a volume's paths and a node's addresses.
type Backend interface {
	Paths(ctx context.Context, cluster string, volume storage.Volume) ([]storage.Path, error)
	Addresses(ctx context.Context, cluster, node string) ([]storage.Interface, error)
}

// Finder works out the paths of one node's volumes, and asks the backend nothing twice.
//
// The backend's list for a volume goes on naming a removed node in place of the standby that took
// over. So only the port and the settings come from there: all of a volume's nodes listen on the
// primary's port. The addresses come from the nodes that serve it now.
type Finder struct {
	// Without is a host whose paths are left out, or "".
	Without string

	backend    Backend
	cluster    string
	state      *storage.State
	template   *storage.Path
	interfaces map[string][]storage.Interface
}

// NewFinder returns a Finder for the volumes of one node of the cluster with that UUID.
func NewFinder(backend Backend, cluster string, state *storage.State) *Finder {
	return &Finder{backend: backend, cluster: cluster, state: state, interfaces: map[string][]storage.Interface{}}
}

// Connections lists every path of the mounted volumes through the nodes that are up. It fails
// rather than leave one out.
func (f *Finder) Connections(ctx context.Context, mounted []volumes.Mount) ([]v1alpha1.Connection, error) {
	var all []storage.Path
	seen := sets.New[storage.Path]()
	for _, mount := range mounted {
		paths, err := f.Paths(ctx, mount.Volume)
		if err != nil {
			return nil, fmt.Errorf("finding the paths of %s: %w", mount.Volume, err)
		}
		paths = slices.DeleteFunc(paths, seen.Has)
		all = append(all, paths...)
		seen.Insert(paths...)
	}
	return Connections(all), nil
}

// Paths is Connections for one volume, with the backend's own settings.
func (f *Finder) Paths(ctx context.Context, volume storage.Volume) ([]storage.Path, error) {
	if f.template == nil {
		listed, err := f.backend.Paths(ctx, f.cluster, volume)
		if err != nil || len(listed) == 0 {
			return nil, cmp.Or(err, errNoPaths)
		}
		f.template = &listed[0]
	}
	path := *f.template
	path.NQN, path.Transport = volume.NQN, strings.ToLower(cmp.Or(volume.Fabric, fabricTCP))
	var paths []storage.Path
	for _, node := range f.state.Servers(volume) {
		if node.Host == f.Without {
			continue
		}
		if f.interfaces[node.ID] == nil {
			interfaces, err := f.backend.Addresses(ctx, f.cluster, node.ID)
			if err != nil {
				return nil, fmt.Errorf("asking for the data interfaces of %s: %w", node, err)
			}
			f.interfaces[node.ID] = interfaces
		}
		addresses := listeningOn(f.interfaces[node.ID], path.Transport)
		if len(addresses) == 0 {
			return nil, fmt.Errorf("the backend lists no %s data interface of %s", path.Transport, node)
		}
		for _, path.IP = range addresses {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// listeningOn returns the addresses at which a node offers a fabric. A node that has only RDMA
// interfaces offers TCP on those.
func listeningOn(interfaces []storage.Interface, fabric string) []string {
	var all, matching []string
	for _, nic := range interfaces {
		if nic.IP == "" {
			continue
		}
		all = append(all, nic.IP)
		if strings.EqualFold(nic.Fabric, fabric) {
			matching = append(matching, nic.IP)
		}
	}
	if len(matching) == 0 && fabric == fabricTCP {
		return all
	}
	return matching
}
