package integration_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/prereq"
)

const statefulSetFromBackup = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: replica, namespace: crm}
spec:
  selector: {matchLabels: {app: replica}}
  template:
    metadata: {labels: {app: replica}}
    spec:
      containers: [{name: app, image: example.com/app, volumeMounts: [{name: data, mountPath: /data}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        storageClassName: %s
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
        dataSourceRef: {apiGroup: storage.simplyblock.io, kind: StorageBackup, name: %s}
`

// The hooks run in a real shell on this machine, behind the API server's own exec.
func TestAnApplicationsBackupsOnRealKubernetes(t *testing.T) {
	prereq.Long(t)
	t.Parallel()
	dir := t.TempDir()
	// An operator that does not hear of a freeze does not end it. So the pod stays frozen for as long as the test needs to see it.
	var unheard atomic.Bool
	shell := harness.Exec(func(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
		if unheard.Load() {
			stdout = io.Discard
		}
		command := exec.CommandContext(t.Context(), args[0], args[1:]...)
		command.Dir, command.Stdin, command.Stdout, command.Stderr, command.WaitDelay = dir, stdin, stdout, stderr, time.Second
		return command.Run()
	})
	frozen := func() error { _, err := os.Stat(filepath.Join(dir, "frozen")); return err }
	env := harness.Start(t, harness.Options{Example: true, Sandbox: sandbox.Options{Workers: sandbox.MinExampleWorkers, Exec: shell}})
	data, _ := env.AddApplication("crm")
	env.Write(data, 0, harness.Pattern(1, 4096))
	policy := harness.ApplicationPolicy(
		"crm",
		&v1alpha1.BackupHooks{Freeze: "touch frozen", Thaw: "rm -f frozen", TimeoutSeconds: new(int32(300))},
	)
	env.Create(policy)

	t.Log("only somebody who may run commands may write hooks")
	env.Kubectl("-n", "crm", "create", "role", "editor", "--verb=get,patch", "--resource=backuppolicies")
	env.Kubectl("-n", "crm", "create", "rolebinding", "editor", "--role=editor", "--user=editor")
	patch := func(spec string) (string, error) {
		return env.TryKubectl("-n", "crm", "--as=editor", "patch", "backuppolicy", "db", "--type=merge", "-p", `{"spec":`+spec+`}`)
	}
	env.Eventually(func() error { _, err := patch(`{"maxVersions":5}`); return err })
	for _, spec := range []string{`{"hooks":{"freeze":"id"}}`, `{"selector":{"matchLabels":{"app":"other"}}}`} {
		output, _ := patch(spec)
		assert.Contains(t, output, "takes the right to create pods/exec")
	}

	t.Log("and they run only once the owner has granted the right")
	denied, granted, killed := harness.Set("denied", policy), harness.Set("granted", policy), harness.Set("killed", policy)
	env.Create(denied)
	env.SetEnds(denied, v1alpha1.SetFailed)
	assert.Contains(t, denied.Status.Message, "ballast-backup-hooks")
	env.AllowHooks("crm")
	env.Create(granted)
	env.SetEnds(granted, v1alpha1.SetDone)
	assert.True(t, granted.Status.Consistent)

	t.Log("the application thaws although the operator stays dead")
	unheard.Store(true)
	env.Create(killed)
	env.Eventually(frozen)
	env.StopOperator()
	require.Eventually(t, func() bool { return frozen() != nil }, time.Minute, 10*time.Millisecond)
	unheard.Store(false)
	env.StartOperator()
	env.SetEnds(killed, v1alpha1.SetFailed)

	t.Log("a StatefulSet's claim is filled from a backup, and its filesystem grows")
	backup := &v1alpha1.StorageBackup{ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: granted.Status.Members[0].Backup}}
	env.Apply(fmt.Sprintf(statefulSetFromBackup, sandbox.ExampleClass, backup.Name))
	replica := env.VolumeOf("crm", "data-replica-0")
	pvc := harness.PVC(replica)
	env.WaitFor(pvc, func() bool { return pvc.Status.Capacity.Storage().String() == "2Gi" })
	env.RequireData(replica, harness.Pattern(1, 4096))

	t.Log("Kubernetes itself knows that a larger restore's filesystem has yet to grow")
	larger := harness.Restore("larger", backup)
	larger.Spec.PVCTemplate.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
	env.Create(larger)
	pvc = harness.PVC(env.Restored(larger))
	env.Get(pvc)
	assert.Equal(t, "1Gi", pvc.Status.Capacity.Storage().String())

	t.Log("a quota on a class keeps a tenant's restore out of its pool")
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "crm", Name: "none"}}
	none := corev1.ResourceList{sandbox.ExampleClass + ".storageclass.storage.k8s.io/requests.storage": resource.MustParse("0")}
	quota.Spec.Hard = none
	env.Create(quota)
	require.NoError(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		env.Get(quota)
		quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
		return env.Client.Status().Update(t.Context(), quota)
	}))
	over, effects := harness.Restore("over", backup), env.Effects()
	env.Create(over)
	env.RestoreEnds(over, v1alpha1.RestoreFailed)
	assert.Contains(t, over.Status.Message, "exceeded quota")
	assert.Zero(t, effects()["backup.restore"])
}
