package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePluginLinksNothingThatReachesTheBackend(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	linked := strings.Fields(string(out))
	const internal = "github.com/ballast-storage/ballast/internal/"
	require.Contains(t, linked, internal+"cli")
	for _, name := range []string{"simplyblock", "observer", "sandbox"} {
		assert.False(t, slices.Contains(linked, internal+name), "the plugin links %s", name)
	}
}
