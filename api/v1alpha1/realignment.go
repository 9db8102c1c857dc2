package v1alpha1

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultRealignmentInterval is the least time between two automatic realignments.
const DefaultRealignmentInterval = 10 * time.Minute

// The condition, reasons and event of data realignment, all on the StorageCluster.
const (
	// ConditionDataAligned is true when no volume has moved since the last realignment was started.
	ConditionDataAligned = "DataAligned"

	ReasonAligned             = "Aligned"
	ReasonRealignmentNotDue   = "NotDue"
	ReasonRealignmentDisabled = "Disabled"

	EventDataRealignmentTriggered = "DataRealignmentTriggered"
)

// RealignmentStatus is what a realignment needs to survive a restart.
type RealignmentStatus struct {
	// PendingSince starts the interval of a cluster that has never been realigned.
	PendingSince *metav1.Time `json:"pendingSince,omitempty"`
	// Call is the request to the backend. It is recorded before it is sent.
	Call *Call `json:"call,omitempty"`
	// ServedTrigger is a value of the trigger annotation that has been acted on, until the
	// annotation is removed.
	ServedTrigger string `json:"servedTrigger,omitempty"`
}

// Period returns the interval in force. With an error, that is the default.
func (d *DataRealignment) Period() (time.Duration, error) {
	if d == nil || d.Interval == "" {
		return DefaultRealignmentInterval, nil
	}
	interval, err := time.ParseDuration(d.Interval)
	if err != nil || interval <= 0 {
		return DefaultRealignmentInterval, fmt.Errorf("%.64q is not a duration above zero, so %s applies; write it like 10m or 1h30m",
			d.Interval, DefaultRealignmentInterval)
	}
	return interval, nil
}
