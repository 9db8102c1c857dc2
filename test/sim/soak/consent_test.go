package soak_test

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// blinding names the actions that can keep Ballast from reading the backend.
var blinding = []string{"operator kill", "second leader", "deletion of the cluster", "backend fault", "API server fault"}

// doubt holds what can keep Ballast from knowing that the other nodes have all that some lost disks held. It must then hold their
// write-off, although the soak loses disks only where no data is at risk.
type doubt struct {
	// unseenResync means that Ballast had not yet seen the last resync end when the disks were lost.
	unseenResync bool
	// blinded means that Ballast may have a gap in its reads, in which a suspended node could have been out.
	blinded bool
	// consented means that a write-off has needed consent.
	consented bool
}

// noteLossOfDisks takes the budget as it was just before the loss.
func (s *soak) noteLossOfDisks(budget v1alpha1.Budget) {
	unsettled := func(charge v1alpha1.Charge) bool { return charge.CalmSince == nil && !charge.Resumed }
	s.doubt.unseenResync = budget.UnknownResync || slices.ContainsFunc(budget.Charges, unsettled)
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
		require.True(s.t, s.doubt.unseenResync || s.hasSuspended && s.doubt.blinded,
			"%s needs consent, although Ballast has seen all that it must know: %s", op.Name, op.Status.Message)
		s.doubt.consented = true
		s.env.Override(&op, time.Hour)
		s.env.Annotate(&op, v1alpha1.AnnotationAcceptDataLoss, op.Status.NodeUUID)
	}
}
