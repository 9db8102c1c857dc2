package plugin_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/internal/cli"
	"github.com/ballast-storage/ballast/test/harness"
	"github.com/ballast-storage/ballast/test/sim/apiserver"
)

func TestTheK9sFileRunsCommandsThatThePluginHas(t *testing.T) {
	var file struct {
		Plugins map[string]struct {
			ShortCut, Description, Command string
			Scopes, Args                   []string
			Confirm, Dangerous             bool
		}
	}
	require.NoError(t, yaml.UnmarshalStrict(harness.ReadFile(t, "deploy/k9s/plugins.yaml"), &file))
	require.NotEmpty(t, file.Plugins)
	variables := strings.NewReplacer("$NAMESPACE", "simplyblock", "$NAME", "name", "$CONTEXT", "context")
	keys := map[string]bool{}
	for name, plugin := range file.Plugins {
		start := slices.Index(plugin.Args, "ballast")
		require.Positive(t, start, name)
		assert.NotRegexp(t, `\$\{?(NAME|CONTEXT)`, strings.Join(plugin.Args[:start], " "), "%s puts a name into its script", name)
		line := variables.Replace(strings.Join(plugin.Args[start+1:], " "))
		assert.NotContains(t, line, "$", name)

		command, args, err := cli.Command().Find(strings.Fields(line))
		require.NoError(t, err, name)
		require.False(t, command.HasSubCommands(), name)
		require.NoError(t, command.ParseFlags(args), name)
		require.NoError(t, command.ValidateArgs(command.Flags().Args()), name)
		assert.True(t, command.Flags().Changed("context"), name)

		for command.Parent().HasParent() {
			command = command.Parent()
		}
		acts := command.GroupID == "Act:"
		assert.Equal(t, []bool{acts, acts}, []bool{plugin.Confirm, plugin.Dangerous}, name)
		for _, scope := range plugin.Scopes {
			_, err := apiserver.Mapper().KindFor(schema.GroupVersionResource{Resource: scope})
			require.NoError(t, err, name)
			assert.False(t, keys[scope+plugin.ShortCut], "%s is taken twice in %s", plugin.ShortCut, scope)
			keys[scope+plugin.ShortCut] = true
		}
	}
}
