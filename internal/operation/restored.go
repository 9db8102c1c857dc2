package operation

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/internal/status"
)

// restoreLabel is what Velero puts on every object that it restores. It drops the status, so a finished request looks new.
const restoreLabel = "velero.io/restore-name"

// Restored reports whether a backup tool has brought the object back.
func Restored(obj metav1.Object) bool { return obj.GetLabels()[restoreLabel] != "" }

// FailIfRestored refuses a request that a backup tool has brought back, since it may have been carried out long ago.
func FailIfRestored(obj metav1.Object) error {
	if !Restored(obj) {
		return nil
	}
	return status.Failed("not run: this request was restored from a backup, and may have been carried out before; "+
		"to run it, create it again without the label %s", restoreLabel)
}
