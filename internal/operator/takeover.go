package operator

import (
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ballast-storage/ballast/internal/controller/takeover"
	"github.com/ballast-storage/ballast/internal/operation"
	"github.com/ballast-storage/ballast/internal/webhook"
)

// setUpTakeover registers what deals with those parts of simplyblock's operator that Ballast lacks.
func setUpTakeover(manager ctrl.Manager, env operation.Env) error {
	webhook.ServeInherited(manager)
	return takeover.SetUp(manager, env)
}
