package soak_test

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// seenWithin is the time in which Ballast must have seen a change of the backend, if nothing keeps it from reading.
const seenWithin = time.Minute

// doubt holds what can keep Ballast from knowing that the other nodes have all that some lost disks held. It must then hold their
// write-off, although the soak loses disks only where no data is at risk.
type doubt struct {
	// unreadable is set during a fault of the backend that spoils its reads, and blindUntil is when the last gap in them ended.
	unreadable bool
	blindUntil time.Time
	// suspendedAt is when a suspension was asked for, and lostAt when disks were lost.
	suspendedAt, lostAt time.Time
	// unseenResync means that Ballast had not seen the last resync end by lostAt, and need not have.
	unseenResync bool
	// consented means that a write-off has needed consent.
	consented bool
}

// blindFor notes a gap in Ballast's reads that ends after that long.
func (d *doubt) blindFor(rest time.Duration) {
	if until := time.Now().Add(rest); until.After(d.blindUntil) {
		d.blindUntil = until
	}
}

// noteLossOfDisks takes the budget as it was just before the loss.
func (s *soak) noteLossOfDisks(budget v1alpha1.Budget, at time.Time) {
	unsettled := func(charge v1alpha1.Charge) bool { return charge.CalmSince == nil && !charge.Resumed }
	unseen, lately := budget.UnknownResync || slices.ContainsFunc(budget.Charges, unsettled), at.Add(-seenWithin)
	resynced := s.history.passedThrough(lately, func(truth backend.Truth) bool { return truth.Rebalancing })
	s.doubt.lostAt, s.doubt.unseenResync = at, unseen && (resynced || s.doubt.blindUntil.After(lately))
}

func (s *soak) hasSuspended() bool { return !s.doubt.suspendedAt.IsZero() }

// unseenSuspension reports whether a node was suspended around the loss, and could have been out in a gap of Ballast's reads.
func (s *soak) unseenSuspension() bool {
	suspended := func(truth backend.Truth) bool {
		return slices.ContainsFunc(s.nodes, func(n v1alpha1.StorageNode) bool { return truth.Nodes[n.Status.UUID].Status == "suspended" })
	}
	return s.hasSuspended() && s.doubt.blindUntil.After(s.doubt.suspendedAt) &&
		s.history.passedThrough(s.doubt.lostAt.Add(-seenWithin), suspended)
}

// consentToWriteOff gives the consent that a stalled write-off asks for, as its owner would have to. The backend judges what that loses.
func (s *soak) consentToWriteOff() {
	var ops v1alpha1.StorageNodeOpsList
	require.NoError(s.t, s.env.Client.List(s.t.Context(), &ops))
	for _, op := range ops.Items {
		if !meta.IsStatusConditionTrue(op.Status.Conditions, v1alpha1.ConditionStalled) || op.Status.Phase.Final() ||
			!strings.Contains(op.Status.Message, "is not in sync") || !strings.Contains(op.Status.Message, "--accept-data-loss") {
			continue
		}
		require.True(s.t, s.doubt.unseenResync || s.unseenSuspension(),
			"%s needs consent, although Ballast has seen all that it must know: %s", op.Name, op.Status.Message)
		s.doubt.consented = true
		s.env.Override(&op, time.Hour)
		s.env.Annotate(&op, v1alpha1.AnnotationAcceptDataLoss, op.Status.NodeUUID)
	}
}
