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
func (p *pass) report() {
	s := p.status
	if p.pvc != nil {
		s.PVCNamespace, s.PVCName = p.pvc.Namespace, p.pvc.Name
	}
	s.Policy = ""
	if p.policy != nil {
		s.Policy = client.ObjectKeyFromObject(p.policy).String()
	}
	switch {
	case p.policy == nil && p.policyProblem == nil:
		s.AttachedAt = nil
	case s.AttachedAt == nil:
		s.AttachedAt = backupchain.Now()
	}
	points := p.where(good)
	s.RestorePoints, s.LastGoodBackup = int32(len(points)), formatTime(p.lastGood())
	s.KeptBackTo = ""
	if len(points) > 0 {
		s.KeptBackTo = client.ObjectKeyFromObject(points[len(points)-1]).String()
	}
	// The time of the last verified backup stays after that backup has been thinned.
	verified, _ := time.Parse(time.RFC3339, s.LastVerifiedBackup)
	for _, point := range points {
		if point.Status.VerifiedAt != nil && madeAt(point).After(verified) {
			verified = madeAt(point)
		}
	}
	s.LastVerifiedBackup = formatTime(verified)

	overdue := p.markOverdue()

	p.exportMetrics(p.lastGood(), verified, overdue)
}

func formatTime(at time.Time) string {
	if at.IsZero() {
		return v1alpha1.Never
	}
	return at.UTC().Format(time.RFC3339)
}

func (p *pass) lastGood() time.Time {
	if points := p.where(good); len(points) > 0 {
		return madeAt(points[0])
	}
	return time.Time{}
}

// overdueAt returns when the next backup becomes overdue, or zero if there is no schedule.
func (p *pass) overdueAt() time.Time {
	if p.policy == nil || len(p.rules.Tiers) == 0 {
		return time.Time{}
	}
	since := p.lastGood()
	if since.IsZero() {
		since = p.now
		if at := p.status.AttachedAt; at != nil {
			since = at.Time
		}
	}
	return since.Add(p.rules.OverdueAfter())
}

func (p *pass) overdue() bool { return !p.overdueAt().IsZero() && !p.now.Before(p.overdueAt()) }

func (p *pass) markOverdue() bool {
	overdue, reason, message := false, v1alpha1.ReasonOnSchedule, ""
	switch {
	case p.policy == nil && p.policyProblem != nil:
		overdue, reason, message = true, p.policyProblem.Reason, p.policyProblem.Message
	case p.overdueAt().IsZero():
		reason = v1alpha1.ReasonNoPolicy
	case p.overdue():
		overdue, reason = true, v1alpha1.ReasonBackupOverdue
		message = fmt.Sprintf("a backup is due every %s, but the last good one is: %s", p.rules.Tiers[0].Name, p.status.LastGoodBackup)
		if runs := p.where(func(*v1alpha1.StorageBackup) bool { return true }); len(runs) > 0 && !good(runs[0]) {
			message += fmt.Sprintf("; %s is %s: %s", runs[0].Name, runs[0].Status.Phase, runs[0].Status.Message)
		}
	default:
		p.writer.RequeueAfter(p.overdueAt().Sub(p.now))
	}
	status.SetCondition(p.chain, v1alpha1.ConditionOverdue, overdue, reason, message)
	return overdue
}

// damage reports a damaged backup. It returns nil if a good backup has been made since, which does not build on it.
func (p *pass) damage() *status.Error {
	ended := p.where(func(b *v1alpha1.StorageBackup) bool { return !b.Status.Phase.Open() })
	recovered := len(ended) > 0 && good(ended[0])
	if len(p.status.Damaged) == 0 || recovered {
		return nil
	}
	first := p.status.Damaged[0]
	return status.Stalled(v1alpha1.ReasonChainDamaged, "backup %s %s; no backup that builds on it is good; %s",
		first.BackupID, first.Cause, backupchain.NewChainRemedy)
}

// readiness marks the chain Ready, or returns why it is not. A new problem gets a warning.
func (p *pass) readiness(failures error) error {
	if problem := p.worstProblem(); problem != nil {
		if status.Ready(p.chain).Reason != problem.Reason && !p.warned {
			p.warn(problem.Reason, problem.Message)
		}
		return problem
	}
	switch {
	case failures != nil:
		return status.Progressing("%v", failures)
	case p.policy == nil:
		status.MarkReady(p.chain, v1alpha1.ReasonNoPolicy, "no policy, so nothing is scheduled or thinned")
	default:
		status.MarkReady(p.chain, v1alpha1.ReasonOnSchedule, p.note)
	}
	return nil
}

// worstProblem returns the most pressing of the problems that need a person, or nil.
func (p *pass) worstProblem() *status.Error {
	if problem := cmp.Or(p.policyProblem, p.damage()); problem != nil {
		return problem
	}
	if p.unrestorable != "" {
		return status.Stalled(v1alpha1.ReasonUnrestorable, "%s", p.unrestorable)
	}
	for _, bad := range []metav1.Condition{
		{Type: v1alpha1.ConditionOverdue, Status: metav1.ConditionTrue},
		{Type: v1alpha1.ConditionVerified, Status: metav1.ConditionFalse},
		{Type: v1alpha1.ConditionFoldable, Status: metav1.ConditionFalse},
	} {
		if c := meta.FindStatusCondition(p.status.Conditions, bad.Type); c != nil && c.Status == bad.Status {
			return status.Stalled(c.Reason, "%s", c.Message)
		}
	}
	return nil
}
