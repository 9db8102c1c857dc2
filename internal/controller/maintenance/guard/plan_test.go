package guard

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/topology"
)

// workerWith builds a workerGuards from words. A pod is named by its states, such as "old-pending".
func workerWith(name, states string, pods ...string) workerGuards {
	is := func(state string) bool { return strings.Contains(states, state) }
	w := workerGuards{
		Worker:      topology.Worker{Name: name, Nodes: []string{name}},
		ready:       !is("unready"),
		cordoned:    is("cordoned"),
		open:        is("open"),
		retryBefore: time.Unix(1, 0),
	}
	if is("held") {
		w.blockers = []string{"a peer is offline"}
	}
	if is("override") {
		w.override = &v1alpha1.Override{}
	}
	if is("off") {
		w.unwanted = "off"
	}
	for _, pod := range pods {
		w.pods = append(w.pods, podWith(pod))
	}
	return w
}

func podWith(states string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: states, Annotations: map[string]string{}}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	for state := range strings.SplitSeq(states, "-") {
		switch state {
		case "old":
			pod.Annotations[manifest.AnnotationGuardRevision] = "old"
		case "released":
			pod.Annotations[v1alpha1.AnnotationGuardReleased] = ""
		case "terminating":
			pod.DeletionTimestamp = &metav1.Time{}
		case "pending":
			pod.Status.ContainerStatuses = nil
		case "unpullable":
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
		case "failed":
			pod.Status.Phase = corev1.PodFailed
		case "young":
			pod.CreationTimestamp = metav1.Unix(2, 0)
		}
	}
	return pod
}

func describe(p plan) string {
	var moves []string
	for _, r := range p.releases {
		moves = append(moves, "release "+r.pod.Name)
	}
	for _, pod := range p.deletions {
		moves = append(moves, "delete "+pod.Name)
	}
	for _, pod := range p.purges {
		moves = append(moves, "purge "+pod.Name)
	}
	if p.create {
		moves = append(moves, "create")
	}
	if p.request {
		moves = append(moves, "request")
	}
	return strings.Join(moves, ", ")
}

func TestPlan(t *testing.T) {
	for name, tc := range map[string]struct {
		at   workerGuards
		want string
	}{
		"a bare worker gets a guard":                   {workerWith("a", "held"), "create"},
		"but not while it is open":                     {workerWith("a", "open"), ""},
		"nor while it is not Ready":                    {workerWith("a", "unready"), ""},
		"a cordon alone changes nothing":               {workerWith("a", "cordoned", "g"), ""},
		"nor does an override, which would outlast it": {workerWith("a", "held override", "g"), ""},
		"a deleted guard holds":                        {workerWith("a", "held", "terminating"), ""},
		"until its worker is safe":                     {workerWith("a", "", "terminating"), "release terminating, create"},
		"or overridden":                                {workerWith("a", "held override", "terminating"), "release terminating, create"},
		"on a cordoned worker it asks for a grant":     {workerWith("a", "cordoned", "terminating"), "request"},
		"a released one asks for nothing":              {workerWith("a", "cordoned", "g", "released-terminating"), ""},
		"the drain evicts a released guard":            {workerWith("a", "open", "g"), "release g"},
		"one that it left behind is replaced":          {workerWith("a", "", "released"), "delete released, create"},
		"a new revision is made first":                 {workerWith("a", "held", "old"), "create"},
		"the old guard stays until that runs":          {workerWith("a", "", "old", "unpullable"), ""},
		"and then goes":                                {workerWith("a", "held", "old", "g"), "release old, delete old"},
		"a revision that never ran goes at once": {workerWith("a", "", "old-unpullable", "pending"), "release old-unpullable, " +
			"delete old-unpullable"},
		"a failed guard is replaced": {workerWith("a", "held", "failed"), "delete failed, create"},
		"but not in a tight loop":    {workerWith("a", "", "young-failed"), ""},
		"a dead worker's guard is purged": {workerWith("a", "open unready", "terminating"), "release terminating, " +
			"purge terminating"},
		"and one that cannot start":                {workerWith("a", "held unready", "pending"), "purge pending"},
		"a silent kubelet's storage stays guarded": {workerWith("a", "held unready", "terminating"), ""},
		"switching off removes the guard":          {workerWith("a", "off", "g"), "release g, delete g"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, describe(planAll([]workerGuards{tc.at})[0])) })
	}
}

func TestOneWorkerAtATime(t *testing.T) {
	for name, tc := range map[string]struct {
		other workerGuards
		goes  bool
	}{
		"another goes in the same clusterGuards": {workerWith("a", "", "terminating"), false},
		"another is still leaving":               {workerWith("a", "", "released-terminating", "g"), false},
		"its replacement is starting":            {workerWith("a", "", "pending"), false},
		"its replacement cannot start":           {workerWith("a", "", "unpullable"), true},
		"its replacement runs":                   {workerWith("a", "", "g"), true},
		"another is held":                        {workerWith("a", "held", "terminating"), true},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, tc.goes, planAll([]workerGuards{tc.other, workerWith("b", "", "terminating")})[1].restsOnVerdict())
		})
	}
}

func TestCheckPods(t *testing.T) {
	for _, tc := range []struct {
		at              workerGuards
		reason, message string
	}{
		{workerWith("a", "held", "g"), v1alpha1.ReasonGuarding, ""},
		{workerWith("a", "open unready"), v1alpha1.ReasonGuarding, ""},
		{workerWith("a", "", "pending"), v1alpha1.ReasonGuardsStarting, "guards of a"},
		{workerWith("a", "", "old", "unpullable"), v1alpha1.ReasonGuardsCannotRun, "pod unpullable does not run: ErrImagePull"},
		{workerWith("a", "", "failed"), v1alpha1.ReasonGuardsCannotRun, "pod failed has ended"},
		{workerWith("a", "unready", "g"), v1alpha1.ReasonGuardsCannotRun, "a is not Ready"},
	} {
		reason, message := checkPods([]workerGuards{tc.at}, nil)
		assert.Equal(t, tc.reason, reason)
		assert.Contains(t, message, tc.message)
	}
}
