package backend

import (
	"slices"
)

type taskStatus string

const (
	taskNew       taskStatus = "new"
	taskRunning   taskStatus = "running"
	taskSuspended taskStatus = "suspended"
	taskDone      taskStatus = "done"

	taskAdd              = "node_add"
	taskRestart          = "node_restart"
	taskRemoval          = "node_removal"
	taskExpand           = "cluster_expand"
	taskMigration        = "lvol_migration"
	taskBatchMigration   = "lvol_batch_migration"
	taskVolumeSync       = "lvol_sync_op"
	taskBalanceOnRestart = "balancing_on_restart"
	taskBalanceOnAdd     = "balancing_on_dev_add"
	taskBalanceOnRemove  = "balancing_on_dev_rem"
	taskBackup           = "s3_backup"
	taskRestore          = "s3_backup_restore"
	taskMerge            = "s3_backup_merge"

	// maxAttempts is how often a node add or a restart is tried.
	maxAttempts = 11
)

// poisonous names are missing from the real reply's schema, so showing such a task crashes.
var poisonous = []string{taskRemoval, taskExpand, taskBatchMigration, taskVolumeSync}

type task struct {
	id, name string
	cluster  *cluster
	node     *node
	status   taskStatus
	params   any // differs by name, and never changes
	result   string
	canceled bool
	retries  int
}

func (c *cluster) newTask(name string, n *node) *task {
	t := &task{id: c.newID(), name: name, cluster: c, node: n, status: taskNew, params: struct{}{}}
	c.tasks = append(c.tasks, t)
	return t
}

func (t *task) path() string   { return t.cluster.path() + "tasks/" + t.id + "/" }
func (t *task) open() bool     { return t != nil && t.status != taskDone }
func (t *task) poisoned() bool { return slices.Contains(poisonous, t.name) }

func (t *task) transfers() bool {
	return t.name == taskBackup || t.name == taskRestore || t.name == taskMerge
}

func (t *task) finish(result string) { t.status, t.result = taskDone, result }

func (t *task) cancel(why string) {
	if t.open() {
		t.canceled = true
		t.finish("canceled: " + why)
	}
}

// fail counts a failed attempt, and ends the task after the last.
func (t *task) fail(result string) {
	t.status, t.result = taskSuspended, result
	if t.retries++; t.retries >= maxAttempts {
		t.finish("max retry reached")
	}
}

func (b *Backend) listTasks(c *call) *response {
	if slices.ContainsFunc(c.cluster.tasks, (*task).poisoned) {
		return bare500()
	}
	return listOf(c.cluster.tasks, (*task).view)
}

func (b *Backend) getTask(c *call) *response {
	if c.task.poisoned() {
		return bare500()
	}
	return success(c.task.view())
}

type taskView struct {
	ID        string     `json:"id"`
	ClusterID string     `json:"cluster_id"`
	DeviceID  *string    `json:"device_id"`
	NodeID    *string    `json:"storage_node_id"`
	Status    taskStatus `json:"status"`
	Canceled  bool       `json:"canceled"`
	Name      string     `json:"function_name"`
	Params    any        `json:"function_params"`
	Result    string     `json:"function_result"`
	MaxRetry  *int       `json:"max_retry"`
	Retry     int        `json:"retry"`
}

func (t *task) view() taskView {
	view := taskView{
		ID: t.id, ClusterID: t.cluster.id, Status: t.status, Canceled: t.canceled,
		Name: t.name, Params: t.params, Result: t.result, Retry: t.retries,
	}
	if t.node != nil {
		view.NodeID = new(t.node.id)
	}
	if t.name == taskAdd || t.name == taskRestart {
		view.MaxRetry = new(maxAttempts)
	}
	if t.transfers() {
		view.MaxRetry = new(transferRetries)
	}
	return view
}
