package history

import (
	"context"
	"fmt"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// logEntry writes the entry to the operator's log, which can be kept for longer than the history.
func logEntry(ctx context.Context, message string, e *v1alpha1.HistoryEntry) {
	logger := log.FromContext(ctx).WithValues(
		"what", e.What, "requester", e.Requester, "request", e.Kind+"/"+e.Name, "requestNamespace", e.Namespace, "uid", e.UID,
		"cluster", e.Cluster, "nodes", e.Nodes, "workers", e.Workers, "pvcs", e.PVCs, "startedAt", e.StartedAt.UTC().Format(time.RFC3339))
	if e.EndedAt != nil {
		var waits []string
		for _, wait := range e.Waits {
			waits = append(waits, fmt.Sprintf("%ds in %s: %s", ptr.Deref(wait.Seconds, 0), wait.Step, wait.Reason))
		}
		logger = logger.WithValues("endedAt", e.EndedAt.UTC().Format(time.RFC3339), "outcome", e.Outcome, "message", e.Message, "waits", waits)
	}
	logger.Info(message)
}
