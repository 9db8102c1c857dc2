package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/backupchain"
)

func TestAPolicySaysHowFarItIsBehind(t *testing.T) {
	now := time.Now().Truncate(time.Second)
	ago := func(minutes int) time.Time { return now.Add(-time.Duration(minutes) * time.Minute) }
	chain := func(pvc string, attached time.Time, lastGood string) *v1alpha1.BackupChain {
		return &v1alpha1.BackupChain{Status: v1alpha1.BackupChainStatus{
			PVCNamespace: "shop", PVCName: pvc, AttachedAt: new(metav1.NewTime(attached)), LastGoodBackup: lastGood,
		}}
	}
	rules, err := backupchain.Rules(v1alpha1.BackupPolicySpec{Schedule: "15m,4"})
	require.NoError(t, err)
	attached := []*v1alpha1.BackupChain{
		chain("copying", ago(600), ago(17).Format(time.RFC3339)),
		chain("just-attached", ago(1), ago(600).Format(time.RFC3339)),
	}
	assert.Empty(t, behind(rules, attached, now))
	attached = append(attached,
		chain("slow", ago(600), ago(27).Format(time.RFC3339)), chain("never", ago(8), v1alpha1.Never))
	assert.Equal(t, "2 of 4 are behind the schedule, PVC shop/slow by 12m", behind(rules, attached, now))
}
