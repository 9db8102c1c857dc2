package webhook

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/deps"
)

// SetupWithManager registers every webhook. serviceAccount is the operator's own, in env.Namespace.
func SetupWithManager(manager ctrl.Manager, env deps.Env, serviceAccount string) error {
	serveEvictions(manager, env)
	servePVCs(manager, env)
	serveInherited(manager)
	return serveStorageNodes(manager, env.Namespace, serviceAccount)
}
