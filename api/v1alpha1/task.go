package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The condition and reasons of a Task.
const (
	// ConditionTaskListReadable is false while the backend's task list fails.
	ConditionTaskListReadable = "TaskListReadable"

	ReasonTaskListFailed = "TaskListFailed"
	ReasonTaskNotFound   = "TaskNotFound"
)

// TaskSpec selects the backend's tasks to show.
type TaskSpec struct {
	// ClusterName names the StorageCluster, in the same namespace.
	ClusterName string `json:"clusterName"`
	// TaskID narrows the list to one task, which is shown whatever its outcome.
	TaskID string `json:"taskID,omitempty"`
	// Subtasks has no effect, since the backend lists none.
	Subtasks *bool `json:"subtasks,omitempty"`
}

// TaskStatus mirrors the backend's tasks.
type TaskStatus struct {
	StandardStatus `json:",inline"`

	// Tasks are oldest first. Without taskID, those that succeeded or were cancelled are left out.
	Tasks []TaskEntry `json:"tasks,omitempty"`
}

// TaskEntry is one piece of the backend's background work.
type TaskEntry struct {
	UUID       string `json:"uuid,omitempty"`
	TaskType   string `json:"taskType,omitempty"`
	TaskStatus string `json:"taskStatus,omitempty"`
	TaskResult string `json:"taskResult,omitempty"`
	Canceled   bool   `json:"canceled,omitempty"`
	Retried    int32  `json:"retried,omitempty"`
	// ParentTask stays empty, since the backend does not report it.
	ParentTask string `json:"parentTask,omitempty"`
	// StartedAt stays empty, since the backend does not report it.
	StartedAt *metav1.Time `json:"startedAt,omitempty"`
}

// Task shows a cluster's background work.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.clusterName`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Task struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec TaskSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={observedGeneration:-1}
	Status TaskStatus `json:"status,omitempty"`
}

// Standard returns the conditions and the observed generation.
func (o *Task) Standard() *StandardStatus { return &o.Status.StandardStatus }

// TaskList is a list of Task objects.
// +kubebuilder:object:root=true
type TaskList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Task `json:"items"`
}
