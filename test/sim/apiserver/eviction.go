package apiserver

import (
	"errors"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// evict asks the webhooks, then the PodDisruptionBudgets, and then deletes the pod.
func (s *Server) evict(w http.ResponseWriter, r *request) error {
	eviction, err := decode(&resource{GroupVersionKind: policyv1.SchemeGroupVersion.WithKind("Eviction")}, r.body)
	if err != nil {
		return err
	}
	eviction.json = r.body
	eviction.SetName(r.key.Name)
	if err := s.callWebhooks(r, "validatingwebhookconfigurations", nil, eviction); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	pod := s.objects[r.resource][r.key]
	if pod == nil {
		return apierrors.NewNotFound(r.resource.groupResource(), r.key.Name)
	}
	if err := s.checkPDBs(typed[corev1.Pod](pod)); err != nil {
		return err
	}
	options := ptr.Deref(typed[policyv1.Eviction](eviction).DeleteOptions, metav1.DeleteOptions{})
	options.DryRun = append(options.DryRun, r.URL.Query()["dryRun"]...)
	if err := s.remove(pod, options); err != nil {
		return err
	}
	writeStatus(w, metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated})
	return nil
}

// checkPDBs knows only PDBs whose minAvailable is a number, which is what Ballast makes.
func (s *Server) checkPDBs(pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodPending || hasEnded(pod) || pod.DeletionTimestamp != nil {
		return nil
	}
	covering := s.all(resourceNamed(policyv1.GroupName, "poddisruptionbudgets"), func(o *object) bool {
		return Selects(typed[policyv1.PodDisruptionBudget](o), pod)
	})
	if len(covering) == 0 {
		return nil
	}
	if len(covering) > 1 {
		return apierrors.NewInternalError(errors.New("this pod has more than one PodDisruptionBudget"))
	}
	pdb := typed[policyv1.PodDisruptionBudget](covering[0])
	healthyAfterwards := len(s.all(resourceNamed("", "pods"), func(o *object) bool {
		other := typed[corev1.Pod](o)
		return other.UID != pod.UID && Selects(pdb, other) && IsReady(other)
	}))
	alwaysAllowed := !IsReady(pod) && ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	// A PDB without a limit expects no pods, and Kubernetes then allows no disruption.
	enoughLeft := pdb.Spec.MinAvailable != nil && healthyAfterwards >= pdb.Spec.MinAvailable.IntValue()
	if alwaysAllowed || enoughLeft {
		return nil
	}
	return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
}

// Selects reports whether a PDB covers a pod.
func Selects(pdb *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	return err == nil && pdb.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels))
}

// IsReady reports whether a pod is ready and is not being deleted.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
