package cluster

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// fingerprint tells S3 keys apart without revealing them.
func fingerprint(id, secret storage.Secret) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(string(id)+"\n"+string(secret))))
}

func (s *clusterScope) readBackupKeys(ctx context.Context) (id, secret storage.Secret, err error) {
	stored, err := s.readSecret(ctx, s.cluster.Namespace, s.cluster.Spec.Backup.CredentialsSecretRef.Name)
	if err != nil {
		return "", "", err
	}
	return storage.Secret(stored.Data["access_key_id"]), storage.Secret(stored.Data["secret_access_key"]), nil
}

// checkBackupKeys tells when the Secret no longer holds the keys that the backend was given. The backend has no call that takes new
// ones, so whoever changes the Secret must learn of that before revoking the old.
func (s *clusterScope) checkBackupKeys(ctx context.Context) error {
	if s.cluster.Spec.Backup == nil {
		meta.RemoveStatusCondition(&s.cluster.Status.Conditions, v1alpha1.ConditionBackupKeysCurrent)
		return nil
	}
	id, secret, err := s.readBackupKeys(ctx)
	if err != nil {
		return err
	}
	st, current, present := &s.cluster.Status, fingerprint(id, secret), id != "" && secret != ""
	// The backend does not show its keys, so those of an adopted cluster are taken on trust.
	if present && (st.BackupKeys == "" || strings.TrimSpace(s.cluster.Annotations[v1alpha1.AnnotationBackupKeys]) == current) {
		st.BackupKeys = current
	}
	if current == st.BackupKeys {
		status.SetCondition(s.cluster, v1alpha1.ConditionBackupKeysCurrent, true, v1alpha1.ReasonApplied, "")
		return nil
	}
	message := fmt.Sprintf("Secret %s no longer holds the S3 keys that the backend was given. The backend goes on with the old keys, "+
		"and has no call to change them: do not revoke them, or all backups and restores fail. Put them back into the Secret",
		s.cluster.Spec.Backup.CredentialsSecretRef.Name)
	if present {
		message += fmt.Sprintf(
			"; or, if the backend does have these, annotate the StorageCluster with %s=%s",
			v1alpha1.AnnotationBackupKeys,
			current,
		)
	}
	if !meta.IsStatusConditionFalse(st.Conditions, v1alpha1.ConditionBackupKeysCurrent) {
		s.writer.Event(status.Event{Warning: true, Reason: v1alpha1.ReasonBackupKeysChanged, Message: message})
	}
	status.SetCondition(s.cluster, v1alpha1.ConditionBackupKeysCurrent, false, v1alpha1.ReasonBackupKeysChanged, message)
	return nil
}
