package task

import (
	"fmt"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// These keep a Task far below the size limit of an object.
const (
	maxTasks  = 300
	maxResult = 256
)

// show puts the tasks that the spec selects into the status.
func show(task *v1alpha1.Task, tasks []storage.Task) error {
	var entries []v1alpha1.TaskEntry
	for _, t := range tasks {
		if selected(t, task.Spec.TaskID) {
			entries = append(entries, v1alpha1.TaskEntry{
				UUID: t.ID, TaskType: t.Kind, TaskStatus: t.Status, TaskResult: status.Shorten(t.Result, maxResult),
				Canceled: t.Canceled, Retried: int32(t.Retries),
			})
		}
	}
	task.Status.Tasks = entries[max(len(entries)-maxTasks, 0):]
	switch {
	case len(entries) == 0 && task.Spec.TaskID != "":
		return status.Stalled(v1alpha1.ReasonTaskNotFound,
			"spec.taskID: the backend lists no task %.64q; remove the field to see the UUIDs", task.Spec.TaskID)
	case len(entries) > maxTasks:
		status.MarkReady(task, v1alpha1.ReasonTruncated, fmt.Sprintf("only the newest %d of %d tasks are listed", maxTasks, len(entries)))
	default:
		status.MarkReady(task, v1alpha1.ReasonListed, fmt.Sprintf("tasks listed: %d", len(entries)))
	}
	return nil
}

// selected reports whether a Task lists a backend task: the one that it names, or else those that need attention. Only
// the wording of its result shows that a finished task succeeded.
func selected(t storage.Task, id string) bool {
	if id != "" {
		return strings.EqualFold(t.ID, strings.TrimSpace(id))
	}
	result := strings.ToLower(t.Result)
	saysSuccess := strings.Contains(result, "success") || strings.Contains(result, "done")
	succeeded := t.Done && saysSuccess
	return !t.Canceled && !succeeded
}
