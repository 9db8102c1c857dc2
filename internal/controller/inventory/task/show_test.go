package task

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

func TestOnlyOpenAndFailedTasksAreShown(t *testing.T) {
	for task, want := range map[storage.Task]bool{
		{}:                                      true,
		{Result: "3 of 9 done"}:                 true,
		{Done: true, Result: "max retry"}:       true,
		{Done: true, Result: "Result: Success"}: false,
		{Done: true, Result: "Done"}:            false,
		{Done: true, Canceled: true}:            false,
	} {
		assert.Equal(t, want, selected(task, ""), "%+v", task)
	}
}

func TestALongListKeepsItsNewestAndIsStable(t *testing.T) {
	tasks := make([]storage.Task, maxTasks+1)
	for i := range tasks {
		tasks[i].ID = fmt.Sprint(i)
	}
	task := &v1alpha1.Task{}
	require.NoError(t, show(task, tasks))
	require.Len(t, task.Status.Tasks, maxTasks)
	assert.Equal(t, "1", task.Status.Tasks[0].UUID)
	assert.Equal(t, v1alpha1.ReasonTruncated, task.Status.Conditions[0].Reason)

	before := task.DeepCopy()
	require.NoError(t, show(task, tasks))
	assert.Equal(t, before, task, "a difference would cost a write")
}
