package fitness_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/storage"
)

// expect requires one finding that matches, as "severity area: cause -> remedy", or none for an empty pattern.
func expect(t *testing.T, pattern string, findings []v1alpha1.Finding) {
	t.Helper()
	if pattern == "" {
		assert.Empty(t, findings)
		return
	}
	require.Len(t, findings, 1)
	f := findings[0]
	assert.Regexp(t, "^"+pattern, fmt.Sprintf("%s %s: %s -> %s", f.Severity, f.Area, f.Cause, f.Remedy))
}

func TestNode(t *testing.T) {
	type member = fitness.Member
	disk := func(status storage.DeviceStatus) func(*member) {
		return func(m *member) { m.Devices[0].Status = status }
	}
	for name, tc := range map[string]struct {
		change func(*member)
		want   string
	}{
		"healthy":   {func(*member) {}, ""},
		"offline":   {func(m *member) { m.Status = storage.NodeOffline }, "error nodes: .*is offline -> kubectl ballast node restart w"},
		"drained":   {func(m *member) { m.Status, m.Drained = storage.NodeOffline, true }, "error nodes: .*maintenance end w"},
		"dead":      {func(m *member) { m.Status, m.WorkerDown = storage.NodeOffline, true }, "error nodes: .*bring the worker back"},
		"suspended": {func(m *member) { m.Status = storage.NodeSuspended }, "error nodes: .*node resume w"},
		"starting":  {func(m *member) { m.Status = storage.NodeInRestart }, "error nodes: .*wait for it"},
		"unhealthy": {func(m *member) { m.Healthy = false }, "error nodes: .*fails its health check"},
		"resyncing": {func(m *member) { m.Resyncing = true }, "error nodes: .*not yet back in sync"},
		"a failed disk explains ill health": {
			func(m *member) { m.Healthy, m.Devices[0].Status = false, storage.DeviceRemoved }, "error disks: w has 1 failed disk.*replace-device w",
		},
		"a disk being rebuilt": {disk(storage.DeviceFailed), "error disks: .*wait until the data is rebuilt"},
		"a disk that was":      {disk(storage.DeviceMigrated), ""},
		"a full disk":          {disk(storage.DeviceCannotAllocate), "error disks: .*no more writes"},
		"nearly full":          {func(m *member) { m.Capacity = storage.Capacity{Total: 100, Used: 80} }, "warning disks: w is 80% full"},
	} {
		t.Run(name, func(t *testing.T) {
			m := member{Name: "w", Worker: "w", Node: storage.Node{
				Status: storage.NodeOnline, Healthy: true, Devices: []storage.Device{{ID: "d", Status: storage.DeviceOnline}},
			}}
			tc.change(&m)
			expect(t, tc.want, fitness.Node(m, &storage.State{Nodes: []storage.Node{m.Node}}))
		})
	}
}

func TestBackend(t *testing.T) {
	active, degraded := storage.Cluster{Status: storage.ClusterActive, Parity: 1}, storage.Cluster{Status: storage.ClusterDegraded, Parity: 1}
	for name, tc := range map[string]struct {
		state storage.State
		want  string
	}{
		"active":                 {storage.State{Cluster: active}, ""},
		"degraded for no reason": {storage.State{Cluster: degraded}, "error backend: the cluster is degraded"},
		"degraded by a node":     {storage.State{Cluster: degraded, Nodes: []storage.Node{{Status: storage.NodeOffline}}}, ""},
		"unreadable":             {storage.State{Cluster: active, ClusterUnreadable: true}, "error backend: .*refuses"},
		"a volume is gone":       {storage.State{Cluster: active, Vanished: []string{"pv-1"}}, "error backend: .*pv-1"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, tc.want, fitness.Backend(&v1alpha1.StorageCluster{}, &tc.state)) })
	}
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]string{
		v1alpha1.ConditionBackupKeysCurrent: "error backups: not BackupKeysCurrent: why",
		v1alpha1.ConditionBackupsIndexed:    "error backups: ",
		v1alpha1.ConditionWebhookReachable:  "error webhooks: why",
		v1alpha1.ConditionWorkersProtected:  "error budgets: ",
		v1alpha1.ConditionReady:             "error installation: ",
		v1alpha1.ConditionDataAligned:       "",
		"FromALaterVersion":                 "warning installation: ",
	} {
		t.Run(condition, func(t *testing.T) {
			var cluster v1alpha1.StorageCluster
			cluster.Status.Conditions = []metav1.Condition{{Type: condition, Status: metav1.ConditionFalse, Message: "why"}}
			expect(t, want, fitness.Conditions(&cluster))
		})
	}
	var unjudged v1alpha1.StorageCluster
	unjudged.Status.UUID = "uuid"
	expect(t, "error budgets: the operator has not said", fitness.Conditions(&unjudged))
}

func TestBackup(t *testing.T) {
	now := time.Now()
	stamp := func(age time.Duration) string { return now.Add(-age).Format(time.RFC3339) }
	for name, tc := range map[string]struct {
		age                    time.Duration
		volume, lastGood, want string
	}{
		"the only one":               {time.Hour, "v", v1alpha1.Never, "error backups: .*failed"},
		"after a good one":           {time.Hour, "v", stamp(2 * time.Hour), "error backups: .*failed"},
		"before a good one":          {time.Hour, "v", stamp(time.Minute), ""},
		"long ago":                   {25 * time.Hour, "v", v1alpha1.Never, ""},
		"of a PVC that is not there": {time.Hour, "", "", "warning backups: "},
	} {
		t.Run(name, func(t *testing.T) {
			var backup v1alpha1.StorageBackup
			backup.CreationTimestamp, backup.Status.Phase, backup.Status.LvolID = metav1.NewTime(now.Add(-tc.age)), v1alpha1.BackupFailed, tc.volume
			expect(t, tc.want, fitness.Backup(&backup, tc.lastGood, now))
		})
	}
}

func TestChain(t *testing.T) {
	for reason, want := range map[string]string{
		v1alpha1.ReasonBackupOverdue: "error backups: .* -> kubectl ballast backup create shop/db",
		v1alpha1.ReasonChainDamaged:  "error backups: .*describe backupchain",
		v1alpha1.ReasonChainGrowing:  "warning backups: ",
	} {
		var chain v1alpha1.BackupChain
		chain.Status.PVCNamespace, chain.Status.PVCName = "shop", "db"
		expect(t, "", fitness.Chain(&chain))
		chain.Status.Conditions = []metav1.Condition{
			{Type: v1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: reason},
			{Type: v1alpha1.ConditionStalled, Status: metav1.ConditionTrue},
		}
		expect(t, want, fitness.Chain(&chain))
	}
}

func TestAuthorities(t *testing.T) {
	const day = 24 * time.Hour
	forAYear, _, err := certutil.GenerateSelfSignedCertKey("ballast", nil, nil)
	require.NoError(t, err)
	for later, want := range map[time.Duration]string{
		300 * day: "", 350 * day: "warning certificates: .* expires at", 370 * day: "error certificates: .* expired at",
	} {
		expect(t, want, fitness.Authorities("hooks", forAYear, time.Now().Add(later)))
	}
	expect(t, "error certificates: .*without a usable CA", fitness.Authorities("hooks", nil, time.Now()))
}

func TestManyWarningsCrowdNoErrorOut(t *testing.T) {
	var findings []v1alpha1.Finding
	for i := range 1000 {
		findings = append(findings, fitness.Warning(v1alpha1.AreaBackups, fmt.Sprint("pvc-", i), "late", ""))
	}
	failure := fitness.Error(v1alpha1.AreaBackups, "zzz", "damaged", "")
	kept := fitness.Bounded(append(findings, failure))
	require.Len(t, kept, 22)
	assert.Equal(t, failure, kept[0])
	expect(t, "warning backups: 980 more", kept[21:])
}
