package csi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// ErrOtherDriver says that a claim is bound to a volume that is not simplyblock's.
var ErrOtherDriver = errors.New("not a volume of " + DriverName)

// Volume is what a PersistentVolume says about its backend volume.
type Volume struct {
	PV                  string
	ClusterID, Pool, ID string
	NQN                 string
	// NamespaceID is the volume's number within its subsystem.
	NamespaceID string
	// storedPaths date from provisioning, so a migration makes them stale.
	storedPaths string
}

// Connection is one entry of a connect reply.
type Connection struct {
	Transport      string `json:"transport"`
	IP             string `json:"ip"`
	Port           int    `json:"port"`
	NQN            string `json:"nqn"`
	NamespaceID    int    `json:"ns-id"`
	ReconnectDelay int    `json:"reconnect-delay"`
	IOQueues       int    `json:"nr-io-queues"`
	CtrlLossTmo    int    `json:"ctrl-loss-tmo"`
	HostIface      string `json:"host-iface"`
}

// address is an entry of the volume attribute "connections".
type address struct {
	IP   string `json:"ip"`
	Port int    `json:"port"`
}

// VolumeOf returns the volume that a claim is bound to.
func VolumeOf(ctx context.Context, reader client.Reader, claim client.ObjectKey) (Volume, error) {
	var pvc corev1.PersistentVolumeClaim
	if err := reader.Get(ctx, claim, &pvc); err != nil {
		return Volume{}, fmt.Errorf("read PVC %s: %w", claim, err)
	}
	if pvc.Spec.VolumeName == "" {
		return Volume{}, fmt.Errorf("PVC %s is not bound yet", claim)
	}
	var pv corev1.PersistentVolume
	if err := reader.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv); err != nil {
		return Volume{}, fmt.Errorf("read the PV of %s: %w", claim, err)
	}
	return parseVolume(&pv)
}

func parseVolume(pv *corev1.PersistentVolume) (Volume, error) {
	source := pv.Spec.CSI
	if source == nil || source.Driver != DriverName {
		return Volume{}, fmt.Errorf("PV %s: %w", pv.Name, ErrOtherDriver)
	}
	parts := strings.Split(source.VolumeHandle, ":")
	if len(parts) != 3 {
		return Volume{}, fmt.Errorf("PV %s: the handle %q is not <cluster>:<pool>:<volume>", pv.Name, source.VolumeHandle)
	}
	attributes := source.VolumeAttributes
	return Volume{
		PV: pv.Name, ClusterID: parts[0], Pool: parts[1], ID: parts[2],
		NQN: attributes["nqn"], NamespaceID: attributes["nsId"], storedPaths: attributes["connections"],
	}, nil
}

// Paths asks the backend where a volume is served now. If that fails it returns the paths stored
// in the PV, as the node plugin does.
func (d *Driver) Paths(ctx context.Context, volume Volume, hostNQN string) ([]backend.Path, error) {
	addresses, err := d.currentAddresses(ctx, volume, hostNQN)
	// A 404 is an answer: the volume is gone, or closed to this host.
	if err != nil && (refusedWith(err, http.StatusNotFound) || json.Unmarshal([]byte(volume.storedPaths), &addresses) != nil) {
		return nil, fmt.Errorf("find the paths of PV %s: %w", volume.PV, err)
	}
	paths := make([]backend.Path, len(addresses))
	for i, a := range addresses {
		paths[i] = backend.Path(a)
	}
	return paths, nil
}

func (d *Driver) currentAddresses(ctx context.Context, volume Volume, hostNQN string) ([]address, error) {
	api, _, err := d.poolAPI(ctx, volume.ClusterID, volume.Pool)
	if err != nil {
		return nil, err
	}
	connections, err := connect(ctx, api, volume.ID, hostNQN)
	return addressesOf(connections), err
}

func connect(ctx context.Context, pool REST, volumeID, hostNQN string) ([]Connection, error) {
	var connections []Connection
	path := volumePath(volumeID) + "connect?host_nqn=" + url.QueryEscape(hostNQN)
	if _, err := pool.Call(ctx, http.MethodGet, path, nil, &connections); err != nil {
		return nil, err
	}
	if len(connections) == 0 {
		return nil, fmt.Errorf("volume %s has no path", volumeID)
	}
	return connections, nil
}

func volumePath(id string) string { return "/volumes/" + url.PathEscape(id) + "/" }

func addressesOf(connections []Connection) []address {
	addresses := make([]address, len(connections))
	for i, c := range connections {
		addresses[i] = address{IP: c.IP, Port: c.Port}
	}
	return addresses
}
