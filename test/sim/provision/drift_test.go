package provision_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/test/sim"
)

func TestNodeSetRemovesAnEndpointThatSomebodyAddedAndKeepsTheirAnnotation(t *testing.T) {
	sim.Run(t, sim.WithVolumes(0), func(t *testing.T, env *sim.Env) {
		var slices discoveryv1.EndpointSliceList
		require.NoError(t, env.Client.List(t.Context(), &slices,
			client.MatchingLabels{discoveryv1.LabelServiceName: "simplyblock-storage-node-api"}))
		slice := &slices.Items[0]
		own := len(slice.Endpoints)
		env.Edit(slice, func() {
			slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{"192.0.2.250"}, Hostname: new("stray")})
			slice.Annotations["example.com/mesh"] = "off"
		})
		env.WaitFor(slice, func() bool { return len(slice.Endpoints) == own && slice.Annotations["example.com/mesh"] == "off" })
	})
}
