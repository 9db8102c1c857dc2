package replace

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/machines"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

// inputs are all that a plan depends on.
type inputs struct {
	cluster string
	// created is when the StorageCluster was created, which may be after its storage and some operations were.
	created   metav1.Time
	state     *storage.State
	inventory topology.NodeInventory
	workers   map[string]*corev1.Node
	// ops are all of the namespace, finished ones too.
	ops []v1alpha1.StorageNodeOps
}

// plan is what to do now.
type plan struct {
	create, withdraw []*v1alpha1.StorageNodeOps
	replacements     []v1alpha1.WorkerReplacement
	// configured means that some set has replacement on.
	configured bool
	// next is the departure that has or needs a spare now, or nil. spare is that worker, or empty.
	next  *departure
	spare string
}

// plan lets one worker go ahead: the one that has begun, or else the most urgent that can. It does no I/O.
func (in inputs) plan() plan {
	var p plan
	for _, set := range in.inventory.Sets {
		p.configured = p.configured || set.Spec.ClusterName == in.cluster && replaces(set)
	}
	departures, running := in.departures(), in.unfinished()
	p.withdraw = obsolete(running, departures, in.state)
	var first string
	if len(running) > 0 {
		first = running[0].Annotations[annotationWorker]
	}
	for _, d := range departures {
		entry := v1alpha1.WorkerReplacement{Worker: d.worker, Phase: v1alpha1.ReplacementQueued}
		switch theirs := in.foreignOperation(d); {
		case d.worker == first:
			entry = p.follow(d, running[0])
			if d.need != silent && running[0].DeletionTimestamp == nil && len(p.withdraw) == 0 {
				p.create = in.missing(d, running[0].Spec.TargetWorkerNode)
			}
		case d.need == silent:
			entry.Phase, entry.Message = v1alpha1.ReplacementUnconfirmed, unconfirmed(d, in.workers[d.worker])
		case theirs != "":
			entry.Message = fmt.Sprintf("%s; StorageNodeOps/%s is at work on it", d.cause, theirs)
		case first != "" || d.need == leaving && d.worker != departures[0].worker:
			entry.Message = fmt.Sprintf("%s; %s goes first", d.cause, cmp.Or(first, departures[0].worker))
		default:
			if entry = in.begin(&p, d); entry.Phase == v1alpha1.ReplacementRunning {
				first = d.worker
			}
		}
		p.replacements = append(p.replacements, entry)
	}
	return p
}

func (p *plan) follow(d departure, op *v1alpha1.StorageNodeOps) v1alpha1.WorkerReplacement {
	p.next, p.spare = &d, op.Spec.TargetWorkerNode
	if d.need == silent { // Its storage may serve again because it is on the spare by now.
		d.cause = "it is being replaced"
	}
	return v1alpha1.WorkerReplacement{
		Worker: d.worker, Phase: v1alpha1.ReplacementRunning, Spare: op.Spec.TargetWorkerNode,
		Message: fmt.Sprintf("%s; StorageNodeOps/%s: %s", d.cause, op.Name, cmp.Or(op.Status.Message, "starting")),
	}
}

// begin creates the operations of a departure, or says why it cannot.
func (in inputs) begin(p *plan, d departure) v1alpha1.WorkerReplacement {
	targets, unfit := in.spares(d)
	p.next = cmp.Or(p.next, &d)
	entry := v1alpha1.WorkerReplacement{Worker: d.worker, Phase: v1alpha1.ReplacementAwaitingSpare, Message: noSpare(d, unfit)}
	for _, target := range targets {
		if failed := in.failure(d, target); failed != nil && !failed.CreationTimestamp.After(in.created.Time) {
			// The deletion of the last StorageCluster cancelled it, which says nothing about the spare.
			p.withdraw = append(p.withdraw, failed)
			entry.Phase = v1alpha1.ReplacementQueued
			entry.Message = fmt.Sprintf("%s; StorageNodeOps/%s is from an earlier StorageCluster, and will be created again", d.cause, failed.Name)
			return entry
		} else if failed != nil {
			entry.Phase = v1alpha1.ReplacementFailed
			entry.Message = fmt.Sprintf("%s; StorageNodeOps/%s has failed (%s); delete it to try again", d.cause, failed.Name, failed.Status.Message)
		} else if p.create = in.missing(d, target); len(p.create) > 0 {
			return p.follow(d, p.create[0])
		}
	}
	return entry
}

func unconfirmed(d departure, worker *corev1.Node) string {
	if worker == nil {
		return d.cause + ", so its machine may still run; switch that off, or let it register again"
	}
	return fmt.Sprintf("%s, which does not prove that it is off; if it is gone for good, switch it off, and delete its Node or run "+
		"`kubectl taint node %s %s=nodeshutdown:NoExecute`", d.cause, d.worker, corev1.TaintNodeOutOfService)
}

func noSpare(d departure, unfit []string) string {
	message := d.cause + "; waiting for a spare that matches replacement.workerSelector"
	if d.need == leaving || d.need == stopped {
		message += ", which some platforms add only after the old worker has been deleted"
	}
	if len(unfit) > 0 {
		message += " (" + prose.Join(unfit, "; ") + ")"
	}
	return message
}

// sparePod returns the pod that makes an autoscaler add a spare and keep it, or nil.
func (p *plan) sparePod(image string, pullSecrets []corev1.LocalObjectReference) *corev1.Pod {
	if p.next == nil {
		return nil
	}
	pod := manifest.SparePod(p.next.set, p.next.worker, image, pullSecrets)
	if p.spare != "" {
		pod.Spec.NodeName, pod.Spec.Affinity = p.spare, nil // The kubelet would refuse it once the spare has the set's label.
	}
	pod.Annotations = map[string]string{machines.AnnotationDoNotDisrupt: "true", "cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
	if node := p.next.nodes[0].Status; node.FailureDomain != nil && node.Zone != "" && p.spare == "" {
		pod.Spec.NodeSelector = map[string]string{topology.ZoneLabel(p.next.set): node.Zone}
	}
	return pod
}
