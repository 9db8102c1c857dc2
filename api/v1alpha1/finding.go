package v1alpha1

import corev1 "k8s.io/api/core/v1"

// Area is the part of a cluster that a finding is about.
type Area string

// The areas.
const (
	AreaInstallation Area = "installation"
	AreaBackend      Area = "backend"
	AreaNodes        Area = "nodes"
	AreaDisks        Area = "disks"
	AreaPaths        Area = "paths"
	AreaRoom         Area = "room"
	AreaBudgets      Area = "budgets"
	AreaWebhooks     Area = "webhooks"
	AreaCertificates Area = "certificates"
	AreaBackups      Area = "backups"
	AreaWork         Area = "work"
)

// Severity says whether a finding stands against maintenance.
type Severity string

// An error makes a cluster unfit for maintenance. A warning does not.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Finding is one thing that is wrong with a cluster.
type Finding struct {
	Area     Area     `json:"area"`
	Severity Severity `json:"severity"`
	// Subject names what it is about, such as a worker or a PVC.
	Subject string `json:"subject"`
	// Cause is a sentence that can stand without the subject.
	Cause string `json:"cause"`
	// Remedy has the command that fixes it, or else the one that shows more.
	Remedy string `json:"remedy"`
}

// Fitness is the operator's judgement of whether a cluster is fit for maintenance.
type Fitness struct {
	Findings []Finding `json:"findings,omitempty"`
	// Image is Ballast's own, which a drill's pods run, and PullSecrets are what they pull it with.
	Image       string                        `json:"image,omitempty"`
	PullSecrets []corev1.LocalObjectReference `json:"pullSecrets,omitempty"`
}
