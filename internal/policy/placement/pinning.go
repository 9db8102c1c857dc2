package placement

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// PinnedPVC is what the rules need to know of a bound PVC with pin annotations.
type PinnedPVC struct {
	// Volume is the UUID of its volume.
	Volume string
	// Pin has no Key if the PVC is not pinned.
	Pin Pin
	// Applied is the last pin that its volume reached.
	Applied string
}

// PinWork is the other work in the cluster that affects pins.
type PinWork struct {
	// Leaving are the nodes that are being removed.
	Leaving sets.Set[string]
	// Migrating are the volumes that have an unfinished migration.
	Migrating sets.Set[string]
}

// PinVerdict is what should happen for one PVC's pin.
type PinVerdict struct {
	// Target is the node that a migration for this pin may go to. Any other is stale.
	Target string
	// Migrate asks for such a migration now. At most one PVC of a subsystem has it set.
	Migrate bool
	// Applied is the pin, once the volume has reached it.
	Applied string
	// Invalid and Conflict say why the pin cannot be followed.
	Invalid, Conflict string
}

// CheckPin says why a pin names no node that can hold the volume, or returns nil.
func CheckPin(state *storage.State, pin Pin) error {
	node, err := ParsePin(pin)
	if err != nil {
		return err
	}
	if err := CheckTarget(state, node); err != nil {
		return fmt.Errorf("%s: %w", pin.Key, err)
	}
	return nil
}

// ParsePin returns the node that a pin names, as the backend spells it.
func ParsePin(pin Pin) (string, error) {
	node, ok := storage.ParseUUID(pin.Value)
	if !ok {
		return "", fmt.Errorf("%s: %.64q is not a UUID; take one from `kubectl get storagenodes`", pin.Key, pin.Value)
	}
	return node, nil
}

// JudgePins returns a verdict for each PVC, in the same order. A pin that has been applied asks for nothing more, so
// it never undoes a migration by a person or by a removal.
func JudgePins(state *storage.State, pvcs []PinnedPVC, work PinWork) []PinVerdict {
	volumes, busy := make(map[string]storage.Volume, len(state.Volumes)), sets.New[string]()
	for _, volume := range state.Volumes {
		volumes[volume.ID] = volume
		if work.Migrating.Has(volume.ID) {
			busy.Insert(volume.NQN)
		}
	}
	verdicts, wantedNodes := make([]PinVerdict, len(pvcs)), map[string][]string{}
	for i, pvc := range pvcs {
		verdicts[i] = initialVerdict(state, pvc)
		switch volume := volumes[pvc.Volume]; {
		case verdicts[i].Target != "":
			wantedNodes[volume.NQN] = append(wantedNodes[volume.NQN], verdicts[i].Target)
		case keepsInPlace(pvc.Pin):
			wantedNodes[volume.NQN] = append(wantedNodes[volume.NQN], volume.NodeID)
		}
	}
	for i, pvc := range pvcs {
		volume, known := volumes[pvc.Volume]
		switch v := &verdicts[i]; {
		case v.Target == "" || !known:
		case volume.NodeID == v.Target && !busy.Has(volume.NQN):
			v.Applied = v.Target
		case work.Leaving.Has(v.Target):
			v.Target, v.Conflict = "", state.NodeName(v.Target)+" is being removed; pin the volume to another node"
		case volume.NodeID != v.Target && sets.New(wantedNodes[volume.NQN]...).Len() > 1:
			v.Target, v.Conflict = "", conflict(wantedNodes[volume.NQN])
		// A removal migrates the pinned volumes of its node itself.
		case v.Applied == "" && !busy.Has(volume.NQN) && !work.Leaving.Has(volume.NodeID):
			v.Migrate = true
			busy.Insert(volume.NQN)
		}
	}
	return verdicts
}

// keepsInPlace reports whether the pin is empty, which keeps its volume wherever it is.
func keepsInPlace(pin Pin) bool { return pin.Key != "" && strings.TrimSpace(pin.Value) == "" }

// initialVerdict checks one PVC's pin by itself, without the other volumes of its subsystem.
func initialVerdict(state *storage.State, pvc PinnedPVC) PinVerdict {
	if pvc.Pin.Key == "" || keepsInPlace(pvc.Pin) {
		return PinVerdict{}
	}
	if err := CheckPin(state, pvc.Pin); err != nil {
		return PinVerdict{Invalid: err.Error()}
	}
	var verdict PinVerdict
	verdict.Target, _ = storage.ParseUUID(pvc.Pin.Value)
	if applied, _ := storage.ParseUUID(pvc.Applied); applied == verdict.Target {
		verdict.Applied = applied
	}
	return verdict
}

// conflict describes pins to different nodes within one subsystem. It names no PVC, since the others can belong to
// other tenants.
func conflict(nodes []string) string {
	return fmt.Sprintf(
		"the volume shares a subsystem with others and moves only with them, but their PVCs are pinned to different nodes (%s); pin them to one",
		prose.List(nodes))
}
