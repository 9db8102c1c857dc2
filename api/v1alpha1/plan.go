package v1alpha1

// Verdict says whether a maintenance could begin now.
// +kubebuilder:validation:Enum=Go;Blocked
type Verdict string

// The verdicts.
const (
	VerdictGo      Verdict = "Go"
	VerdictBlocked Verdict = "Blocked"
)

// Plan is what the operator would do if a maintenance were asked for now.
type Plan struct {
	Verdict  Verdict       `json:"verdict"`
	Blockers []PlanBlocker `json:"blockers,omitempty"`
	// Warnings name risks that do not hold the maintenance.
	Warnings []string `json:"warnings,omitempty"`
	// Notes tell what else is worth knowing.
	Notes []string `json:"notes,omitempty"`

	// Volumes are those that would leave their node, for good or while it is down.
	Volumes []PlannedVolume `json:"volumes,omitempty"`
	// OmittedVolumes counts those that did not fit into the list.
	OmittedVolumes int `json:"omittedVolumes,omitempty"`
	// Room describes the nodes that remain after a removal.
	Room []NodeFacts `json:"room,omitempty"`

	// Waves order an upgrade, once nothing blocks it.
	Waves []Wave `json:"waves,omitempty"`
	// Estimate is absent until a node has been restarted or drained.
	Estimate *Estimate `json:"estimate,omitempty"`
	// DeadlineSeconds is the cluster's spec.drainDeadlineSeconds.
	DeadlineSeconds *int32 `json:"deadlineSeconds,omitempty"`
}

// PlanBlocker is one reason to wait.
type PlanBlocker struct {
	// Message names the cause, the volumes and the remedy.
	Message string `json:"message"`
	// Holds are the workers or nodes that it applies to.
	Holds []string `json:"holds,omitempty"`
}

// Fate is what becomes of a volume.
// +kubebuilder:validation:Enum=Move;FailOver;CutOff;Delete;Stuck
type Fate string

// The fates.
const (
	FateMove Fate = "Move"
	// FateFailOver is served by a standby until its node is back.
	FateFailOver Fate = "FailOver"
	// FateCutOff has no path until its node is back.
	FateCutOff Fate = "CutOff"
	// FateDelete is for system volumes, such as those of latency probes.
	FateDelete Fate = "Delete"
	// FateStuck has nowhere to go.
	FateStuck Fate = "Stuck"
)

// PlannedVolume is a volume and its destination. Nodes are named as in NodeFacts.
type PlannedVolume struct {
	// Name is the PVC's namespace/name, or else the backend's name.
	Name      string `json:"name"`
	SizeBytes int64  `json:"sizeBytes"`
	Fate      Fate   `json:"fate"`
	From      string `json:"from"`
	To        string `json:"to,omitempty"`
}

// Wave holds workers that may be down together.
type Wave struct {
	Workers []string `json:"workers"`
}

// Estimate times an upgrade by the cluster's past outages, each from the shutdown until the node
// was back in sync.
type Estimate struct {
	// Samples counts the outages.
	Samples int `json:"samples"`
	// FromDrains is false if they were only restarts, which leave out the worker's reboot.
	FromDrains bool `json:"fromDrains"`
	// WaveSeconds is their median, and LongestSeconds their maximum.
	WaveSeconds    int64 `json:"waveSeconds"`
	LongestSeconds int64 `json:"longestSeconds"`
	TotalSeconds   int64 `json:"totalSeconds"`
}
