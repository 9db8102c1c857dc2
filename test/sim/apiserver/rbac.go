package apiserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
)

// Denials returns the service accounts' requests that RBAC has refused.
func (s *Server) Denials() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.denials)
}

// authorize checks a request against the stored roles and bindings.
func (s *Server) authorize(r *request) error {
	if r.user == "" || r.Header.Get(authenticationv1.ImpersonateGroupHeader) == "system:masters" {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	inScope := func(o *object) bool { return o.GetNamespace() == "" || o.GetNamespace() == r.key.Namespace }
	for _, bindings := range []string{"clusterrolebindings", "rolebindings"} {
		for _, o := range s.objects[resourceNamed(rbacv1.GroupName, bindings)] {
			if inScope(o) && s.grants(remembered[rbacv1.RoleBinding](o), r) {
				return nil
			}
		}
	}
	//nolint:staticcheck // These are Kubernetes' words.
	denial := fmt.Errorf("User %q cannot %s resource %q in API group %q in the namespace %q",
		r.user, r.verb, r.path(), r.resource.Group, r.key.Namespace)
	if strings.HasPrefix(r.user, "system:serviceaccount:") {
		s.denials = append(s.denials, denial.Error())
	}
	return apierrors.NewForbidden(r.resource.groupResource(), r.key.Name, denial)
}

func (s *Server) grants(binding *rbacv1.RoleBinding, r *request) bool {
	isUser := func(subject rbacv1.Subject) bool {
		if subject.Kind == rbacv1.UserKind {
			return r.user == subject.Name
		}
		return r.user == "system:serviceaccount:"+subject.Namespace+":"+subject.Name
	}
	role := s.objects[resourceNamed(rbacv1.GroupName, "clusterroles")][types.NamespacedName{Name: binding.RoleRef.Name}]
	if binding.RoleRef.Kind == "Role" {
		role = s.objects[resourceNamed(rbacv1.GroupName, "roles")][types.NamespacedName{Namespace: binding.Namespace, Name: binding.RoleRef.Name}]
	}
	if role == nil || !slices.ContainsFunc(binding.Subjects, isUser) {
		return false
	}
	covers := func(allowed []string, value string) bool {
		return slices.Contains(allowed, value) || slices.Contains(allowed, "*")
	}
	return slices.ContainsFunc(remembered[rbacv1.Role](role).Rules, func(rule rbacv1.PolicyRule) bool {
		return covers(rule.Verbs, r.verb) && covers(rule.APIGroups, r.resource.Group) && covers(rule.Resources, r.path()) &&
			(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, r.name()))
	})
}

// name is that of the one object that a request is about. A list or a watch may select it.
func (r *request) name() string {
	selected, _ := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
	return cmp.Or(r.key.Name, selected)
}
