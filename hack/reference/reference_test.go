package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func TestFieldsBecomeRows(t *testing.T) {
	var spec schema
	require.NoError(t, yaml.UnmarshalStrict([]byte(`
required: [mode]
properties:
  mode:
    {type: string, description: Mode is what <node> does., enum: [a, b], default: a, x-kubernetes-validations: [{rule: self == oldSelf}]}
  seconds: {type: integer, minimum: 1, maximum: 2147483647}
  hosts:
    type: array
    items: &host {type: object, properties: {ip: {type: string}, name: {type: string}, port: {type: integer}}}
  spare: *host
  resources: {type: object, properties: {limits: {type: object}, requests: {type: object}}}
`), &spec))
	lister := fieldLister{kind: "Task", part: "spec"}
	assert.Equal(t, [][]string{
		{"`hosts`", "list of object", ""},
		{"`hosts[].ip`, `hosts[].name`", "string", ""},
		{"`hosts[].port`", "integer", ""},
		{"**`mode`**", "string", "What \\<node> does. One of `a`, `b`. Default `a`. Immutable."},
		{"`seconds`", "integer", "1 to 2147483647."},
		{"`spare`", "object", "Fields as in [Task](#task) `spec.hosts`."},
		{"`resources`", "ResourceRequirements", ""},
	}, lister.rows("", spec))
}

func TestOnlyFlagsThatAreAlikeAreShared(t *testing.T) {
	root := &cobra.Command{Use: "root"}
	for name, usage := range map[string]string{"a": "follow", "b": "follow", "c": "follow", "d": "this|that"} {
		command := &cobra.Command{Use: name, Short: "Do " + name, Run: func(*cobra.Command, []string) {}}
		command.Flags().Bool("wait", true, usage)
		root.AddCommand(command)
	}
	text := pluginPage(root).String()
	assert.Contains(t, text, "| `--wait` | `true` | follow |\n\n## a\n")
	assert.Contains(t, text, "Do c.\n\n[Shared flags](#flags-of-several-commands): `--wait`.\n")
	assert.Contains(t, text, "Do d.\n\n| Flag | Default | Meaning |\n|---|---|---|\n| `--wait` | `true` | this\\|that |\n")
}
