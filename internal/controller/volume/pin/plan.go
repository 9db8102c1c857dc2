package pin

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/policy/placement"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	// annotationFailures counts the attempts that came before a migration.
	annotationFailures = "ballast.simplyblock.io/earlier-attempts"
	maxBackoff         = 10 * time.Minute
)

// plan is the writes that the pins need now.
type plan struct {
	stale []*v1alpha1.VolumeMigration
	steps []step
	// wait is the time until the next retry, or zero.
	wait time.Duration
}

// step is the work for one PVC.
type step struct {
	before, after *corev1.PersistentVolumeClaim
	// events report the change from before to after.
	events []status.Event
	// create takes the place of the finished migration replace. Both can be nil.
	create, replace *v1alpha1.VolumeMigration
}

func (p plan) empty() bool { return len(p.stale)+len(p.steps) == 0 }

// reason says why the step changes the PVC's annotations, for the log.
func (s step) reason() string {
	switch {
	case len(s.events) > 0:
		return s.events[0].Message
	case s.after.Annotations[v1alpha1.AnnotationPinApplied] != "":
		return "the volume is on its pinned node"
	}
	return "no pin is in effect"
}

func (s step) annotates() bool { return !maps.Equal(s.before.Annotations, s.after.Annotations) }

func (in inputs) plan(state *storage.State, retry time.Duration) plan {
	var p plan
	wanted := map[v1alpha1.VolumeMigrationSpec]bool{}
	for i, verdict := range placement.JudgePins(state, in.pins, in.work) {
		spec := v1alpha1.VolumeMigrationSpec{PVName: in.pvcs[i].Spec.VolumeName, TargetNodeUUID: verdict.Target}
		wanted[spec] = true
		s := annotate(in.pvcs[i], in.pins[i], verdict)
		if verdict.Migrate {
			m := newMigration(in.cluster, spec)
			old := in.migrations[m.Name]
			failures, pause := backOff(old, retry, time.Now())
			if pause > 0 {
				p.wait = min(cmp.Or(p.wait, pause), pause)
			} else {
				m.Annotations = map[string]string{annotationFailures: strconv.Itoa(failures)}
				s.create, s.replace = m, old
			}
		}
		if s.create != nil || s.annotates() {
			p.steps = append(p.steps, s)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(in.migrations)) {
		m := in.migrations[name]
		target, _ := storage.ParseUUID(m.Spec.TargetNodeUUID)
		if m.DeletionTimestamp == nil && !wanted[v1alpha1.VolumeMigrationSpec{PVName: m.Spec.PVName, TargetNodeUUID: target}] {
			p.stale = append(p.stale, m)
		}
	}
	return p
}

// annotate records a verdict in its PVC's annotations. Each event is tied to a change of annotation, so that it is
// emitted once.
func annotate(pvc *corev1.PersistentVolumeClaim, pin placement.PinnedPVC, verdict placement.PinVerdict) step {
	s := step{before: pvc, after: pvc.DeepCopy()}
	set := func(key, value string) (changed bool) {
		s.after.Annotations[key] = value
		if value == "" {
			delete(s.after.Annotations, key)
		}
		return value != "" && value != pvc.Annotations[key]
	}
	var rejected string
	if verdict.Invalid != "" {
		rejected = pin.Pin.Value
	}
	set(v1alpha1.AnnotationPinApplied, verdict.Applied)
	if set(v1alpha1.AnnotationPinRejected, rejected) {
		s.events = append(s.events, status.Event{Warning: true, Reason: v1alpha1.EventInvalidPinTarget, Message: verdict.Invalid})
	}
	if set(v1alpha1.AnnotationPinConflict, verdict.Conflict) {
		s.events = append(s.events, status.Event{Warning: true, Reason: v1alpha1.EventPinConflict, Message: verdict.Conflict})
	}
	return s
}

// backOff returns how many attempts have failed, ending with old, and how long the next must wait.
func backOff(old *v1alpha1.VolumeMigration, retry time.Duration, now time.Time) (failures int, pause time.Duration) {
	if old == nil || old.Status.Phase == v1alpha1.MigrationCompleted {
		return 0, 0
	}
	earlier, _ := strconv.Atoi(old.Annotations[annotationFailures])
	earlier = max(earlier, 0)
	const maxDoublings = 16
	ended := cmp.Or(old.Status.CompletedAt, &old.CreationTimestamp)
	return earlier + 1, ended.Add(min(retry<<min(earlier, maxDoublings), maxBackoff)).Sub(now)
}

// newMigration returns the VolumeMigration for a pin. Its name depends only on the PV and the target, so that a repeat
// cannot create a second one.
func newMigration(cluster *v1alpha1.StorageCluster, spec v1alpha1.VolumeMigrationSpec) *v1alpha1.VolumeMigration {
	return &v1alpha1.VolumeMigration{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       cluster.Namespace,
			Name:            fmt.Sprintf("pvc-pin-%.8x", sha256.Sum256([]byte(spec.PVName+"/"+spec.TargetNodeUUID))),
			Labels:          map[string]string{v1alpha1.LabelPinnedPV: fmt.Sprintf("%.16x", sha256.Sum256([]byte(spec.PVName)))},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(cluster, v1alpha1.GroupVersion.WithKind("StorageCluster"))},
		},
		Spec: spec,
	}
}

func ownedBy(m *v1alpha1.VolumeMigration, cluster *v1alpha1.StorageCluster) bool {
	return slices.ContainsFunc(m.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == cluster.UID })
}
