package webhook

import (
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ballast-storage/ballast/internal/deps"
	"github.com/ballast-storage/ballast/internal/webhook/secretpath"
)

// SetupWithManager registers every webhook. serviceAccount is the operator's own, in env.Namespace.
func SetupWithManager(manager ctrl.Manager, env deps.Env, serviceAccount string) error {
	scheme := manager.GetScheme()
	notes := &admission.Webhook{Handler: requesters{env, operatorUser(env.Namespace, serviceAccount)}}
	// These act on what they are asked, sign it, or tell of volumes and nodes, so they answer only the API server.
	private := &secretpath.Keeper{Client: env.Client, Webhooks: []secretpath.Webhook{
		{Name: "eviction.ballast.simplyblock.io", Path: "/validate-v1-pod-eviction", Handler: &admission.Webhook{Handler: evictions{gate{env}}}},
		{Name: "deletion.ballast.simplyblock.io", Path: "/mutate-v1-pod-deletion", Handler: &admission.Webhook{Handler: deletions{gate{env}}}},
		{Name: "pin.ballast.simplyblock.io", Path: "/validate-v1-pvc-pinned-volume", Handler: admission.WithValidator(scheme, pinCheck{env})},
		{
			Name: "placement.ballast.simplyblock.io", Path: "/mutate-v1-pvc-simplyblock-placement",
			Handler: admission.WithDefaulter(scheme, &placer{Env: env, recent: map[string]recentHint{}}),
		},
		{Name: "requester.ballast.simplyblock.io", Path: "/mutate-requester", Handler: notes},
		{Name: "annotator.ballast.simplyblock.io", Path: "/mutate-annotator", Handler: notes},
	}}
	serveInherited(manager)
	return errors.Join(private.SetupWithManager(manager), serveStorageNodes(manager, env.Namespace, serviceAccount))
}

func operatorUser(namespace, serviceAccount string) string {
	return "system:serviceaccount:" + namespace + ":" + serviceAccount
}
