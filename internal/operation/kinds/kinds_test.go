package kinds_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
)

// The CRD decides which actions users can ask for, and the registry which of them run.
func TestEveryActionOfTheCRDIsRegistered(t *testing.T) {
	type schema struct {
		Properties map[string]schema
		Enum       []any
	}
	for _, kind := range kinds.All {
		text, err := os.ReadFile("../../../deploy/crd/storage.simplyblock.io_" + kind.Aliases[0] + ".yaml")
		require.NoError(t, err)
		var crd struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema schema }
				}
			}
		}
		require.NoError(t, yaml.Unmarshal(text, &crd))
		accepted := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["action"].Enum
		assert.ElementsMatch(t, accepted, slices.Collect(maps.Keys(kind.Actions)), kind.Name)
	}
}

func TestEveryKindOfOperationIsRegistered(t *testing.T) {
	scheme := runtime.NewScheme()
	require.NoError(t, v1alpha1.AddToScheme(scheme))
	for name := range scheme.KnownTypes(v1alpha1.GroupVersion) {
		obj, err := scheme.New(v1alpha1.GroupVersion.WithKind(name))
		require.NoError(t, err)
		if op, ok := obj.(kinds.Operation); ok {
			assert.Equal(t, name, kinds.Of(op).Name)
		}
	}
}

// The stored step alone must tell where an operation stands, and an undo must not act while a call is in flight.
func TestStepNamesAreUniqueAndEveryUndoSettlesFirst(t *testing.T) {
	for _, kind := range kinds.All {
		for name, action := range kind.Actions {
			all := slices.Concat(action.Steps, action.Undo, []string{action.Takeover})
			assert.Len(t, sets.New(all...), len(all), "%s %s", kind.Name, name)
			assert.NotEmpty(t, action.Steps, "%s %s", kind.Name, name)
			assert.Equal(t, kinds.Settling, action.Undo[0], "%s %s", kind.Name, name)
		}
	}
}
