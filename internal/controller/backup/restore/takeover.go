package restore

import (
	"cmp"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// inheritedRequestTime returns the earliest time at which simplyblock's operator can have requested a restore. It keeps no record of the
// request.
func inheritedRequestTime(restore *v1alpha1.BackupRestore) time.Time {
	return cmp.Or(restore.Status.StartedAt, &restore.CreationTimestamp).Time
}
