package placement

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

// PinnedPVC is a bound PVC.
type PinnedPVC struct {
	// Volume is the UUID of its volume.
	Volume string
	// Pin has no Key if the PVC is not pinned.
	Pin Pin
	// Applied is the last pin that its volume reached.
	Applied string
}

// PinWork is what else goes on in the cluster.
type PinWork struct {
	// Leaving are the nodes that are being removed.
	Leaving sets.Set[string]
	// Moving are the volumes that have an unfinished migration.
	Moving sets.Set[string]
}

// PinVerdict is the answer to one claim.
type PinVerdict struct {
	// Target is the node that a migration for this pin may go to. Any other is stale.
	Target string
	// Move asks for such a migration now. One claim of a subsystem at most has it.
	Move bool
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

// JudgePins answers the claims, in their order. A pin that has been applied asks for nothing more, so
// it never undoes a person's migration or a removal's.
func JudgePins(state *storage.State, claims []PinnedPVC, work PinWork) []PinVerdict {
	volumes, busy := make(map[string]storage.Volume, len(state.Volumes)), sets.New[string]()
	for _, volume := range state.Volumes {
		volumes[volume.ID] = volume
		if work.Moving.Has(volume.ID) {
			busy.Insert(volume.NQN)
		}
	}
	verdicts, wishes := make([]PinVerdict, len(claims)), map[string][]string{}
	for i, claim := range claims {
		verdicts[i] = read(state, claim)
		switch volume := volumes[claim.Volume]; {
		case verdicts[i].Target != "":
			wishes[volume.NQN] = append(wishes[volume.NQN], verdicts[i].Target)
		case holds(claim.Pin):
			wishes[volume.NQN] = append(wishes[volume.NQN], volume.NodeID)
		}
	}
	for i, claim := range claims {
		volume, known := volumes[claim.Volume]
		switch v := &verdicts[i]; {
		case v.Target == "" || !known:
		case volume.NodeID == v.Target && !busy.Has(volume.NQN):
			v.Applied = v.Target
		case work.Leaving.Has(v.Target):
			v.Target, v.Conflict = "", state.NodeName(v.Target)+" is being removed; pin the volume to another node"
		case volume.NodeID != v.Target && sets.New(wishes[volume.NQN]...).Len() > 1:
			v.Target, v.Conflict = "", conflict(wishes[volume.NQN])
		// A removal moves the pinned volumes of its node itself.
		case v.Applied == "" && !busy.Has(volume.NQN) && !work.Leaving.Has(volume.NodeID):
			v.Move = true
			busy.Insert(volume.NQN)
		}
	}
	return verdicts
}

// holds reports whether the pin keeps its volume wherever it is.
func holds(pin Pin) bool { return pin.Key != "" && strings.TrimSpace(pin.Value) == "" }

func read(state *storage.State, claim PinnedPVC) PinVerdict {
	if claim.Pin.Key == "" || holds(claim.Pin) {
		return PinVerdict{}
	}
	if err := CheckPin(state, claim.Pin); err != nil {
		return PinVerdict{Invalid: err.Error()}
	}
	var verdict PinVerdict
	verdict.Target, _ = storage.ParseUUID(claim.Pin.Value)
	if applied, _ := storage.ParseUUID(claim.Applied); applied == verdict.Target {
		verdict.Applied = applied
	}
	return verdict
}

// conflict names no PVC, since the others can belong to other tenants.
func conflict(nodes []string) string {
	return fmt.Sprintf(
		"the volume shares a subsystem with others and moves only with them, but their PVCs are pinned to different nodes (%s); pin them to one",
		prose.List(nodes),
	)
}
