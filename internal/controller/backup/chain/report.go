package chain

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
	"github.com/ballast-storage/ballast/internal/status"
)

// report sums the reconcile up in the status and the metrics.
func (s *chainScope) report() {
	st := s.status
	if s.pvc != nil {
		st.PVCNamespace, st.PVCName = s.pvc.Namespace, s.pvc.Name
	}
	st.Policy = ""
	if s.policy != nil {
		st.Policy = client.ObjectKeyFromObject(s.policy).String()
	}
	switch {
	case s.policy == nil && s.policyProblem == nil:
		st.AttachedAt = nil
	case st.AttachedAt == nil:
		st.AttachedAt = backupchain.Now()
	}
	points := s.where(good)
	st.RestorePoints, st.LastGoodBackup = int32(len(points)), formatTime(s.lastGood())
	st.KeptBackTo = ""
	if len(points) > 0 {
		st.KeptBackTo = client.ObjectKeyFromObject(points[len(points)-1]).String()
	}
	// The time of the last verified backup stays after that backup has been thinned.
	verified, _ := time.Parse(time.RFC3339, st.LastVerifiedBackup)
	for _, point := range points {
		if point.Status.VerifiedAt != nil && madeAt(point).After(verified) {
			verified = madeAt(point)
		}
	}
	st.LastVerifiedBackup = formatTime(verified)

	overdue := s.markOverdue()

	s.exportMetrics(s.lastGood(), verified, overdue)
}

func formatTime(at time.Time) string {
	if at.IsZero() {
		return v1alpha1.Never
	}
	return at.UTC().Format(time.RFC3339)
}

func (s *chainScope) lastGood() time.Time {
	if points := s.where(good); len(points) > 0 {
		return madeAt(points[0])
	}
	return time.Time{}
}

// overdueAt returns when the next backup becomes overdue, or zero if there is no schedule.
func (s *chainScope) overdueAt() time.Time {
	if s.policy == nil || len(s.rules.Tiers) == 0 {
		return time.Time{}
	}
	since := s.lastGood()
	if since.IsZero() {
		since = s.now
		if at := s.status.AttachedAt; at != nil {
			since = at.Time
		}
	}
	return since.Add(s.rules.OverdueAfter())
}

func (s *chainScope) overdue() bool { return !s.overdueAt().IsZero() && !s.now.Before(s.overdueAt()) }

func (s *chainScope) markOverdue() bool {
	overdue, reason, message := false, v1alpha1.ReasonOnSchedule, ""
	switch {
	case s.policy == nil && s.policyProblem != nil:
		overdue, reason, message = true, s.policyProblem.Reason, s.policyProblem.Message
	case s.overdueAt().IsZero():
		reason = v1alpha1.ReasonNoPolicy
	case s.overdue():
		overdue, reason = true, v1alpha1.ReasonBackupOverdue
		message = fmt.Sprintf("a backup is due every %s, but the last good one is: %s", s.rules.Tiers[0].Name, s.status.LastGoodBackup)
		if runs := s.where(func(*v1alpha1.StorageBackup) bool { return true }); len(runs) > 0 && !good(runs[0]) {
			message += fmt.Sprintf("; %s is %s: %s", runs[0].Name, runs[0].Status.Phase, runs[0].Status.Message)
		}
	default:
		s.writer.RequeueAfter(s.overdueAt().Sub(s.now))
	}
	status.SetCondition(s.chain, v1alpha1.ConditionOverdue, overdue, reason, message)
	return overdue
}

// damage reports a damaged backup. It returns nil if a good backup has been made since, which does not build on it.
func (s *chainScope) damage() *status.Error {
	ended := s.where(func(b *v1alpha1.StorageBackup) bool { return !b.Status.Phase.Open() })
	recovered := len(ended) > 0 && good(ended[0])
	if len(s.status.Damaged) == 0 || recovered {
		return nil
	}
	first := s.status.Damaged[0]
	return status.Stalled(v1alpha1.ReasonChainDamaged, "backup %s %s; no backup that builds on it is good; %s",
		first.BackupID, first.Cause, backupchain.NewChainRemedy)
}

// readiness marks the chain Ready, or returns why it is not. A new problem gets a warning.
func (s *chainScope) readiness(failures error) error {
	if problem := s.worstProblem(); problem != nil {
		if status.Ready(s.chain).Reason != problem.Reason && !s.warned {
			s.warn(problem.Reason, problem.Message)
		}
		return problem
	}
	switch {
	case failures != nil:
		return status.Progressing("%v", failures)
	case s.policy == nil:
		status.MarkReady(s.chain, v1alpha1.ReasonNoPolicy, "no policy, so nothing is scheduled or thinned")
	default:
		status.MarkReady(s.chain, v1alpha1.ReasonOnSchedule, s.note)
	}
	return nil
}

// worstProblem returns the most pressing of the problems that need a person, or nil.
func (s *chainScope) worstProblem() *status.Error {
	if problem := cmp.Or(s.policyProblem, s.damage()); problem != nil {
		return problem
	}
	if suspect := s.status.Suspect; suspect != nil {
		return status.Stalled(v1alpha1.ReasonChainSuspect, "%s", backupchain.DescribeSuspect(suspect))
	}
	if s.unrestorable != "" {
		return status.Stalled(v1alpha1.ReasonUnrestorable, "%s", s.unrestorable)
	}
	for _, bad := range []metav1.Condition{
		{Type: v1alpha1.ConditionOverdue, Status: metav1.ConditionTrue},
		{Type: v1alpha1.ConditionVerified, Status: metav1.ConditionFalse},
		{Type: v1alpha1.ConditionFoldable, Status: metav1.ConditionFalse},
	} {
		if c := meta.FindStatusCondition(s.status.Conditions, bad.Type); c != nil && c.Status == bad.Status {
			return status.Stalled(c.Reason, "%s", c.Message)
		}
	}
	return nil
}
