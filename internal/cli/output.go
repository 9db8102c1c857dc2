package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/prose"
)

// choice is a flag with a fixed set of values.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func (c *choice) bind(command *cobra.Command, name, short, usage string, allowed ...string) {
	c.allowed = allowed
	command.Flags().VarP(c, name, short, usage+": "+strings.Join(allowed, ", "))
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}

// output is the flag -o.
type output struct{ choice }

func (o *output) bind(command *cobra.Command, more ...string) {
	o.choice.bind(command, "output", "o", "output format", append([]string{"json", "yaml", "wide"}, more...)...)
}

func (o *output) wide() bool { return o.value == "wide" }

// forPrograms reports whether standard output is to hold nothing but data.
func (o *output) forPrograms() bool { return o.value != "" && !o.wide() }

func (o *output) encode(to *screen.Screen, data any) error {
	text, err := json.MarshalIndent(data, "", "    ")
	text = append(text, '\n')
	if err == nil && o.value == "yaml" {
		text, err = yaml.JSONToYAML(text)
	}
	if err == nil {
		_, err = to.Out.Write(text)
	}
	return err
}

func age(since time.Time) string { return duration.HumanDuration(max(time.Since(since), 0)) }

func seconds(count int64) string { return duration.HumanDuration(time.Duration(count) * time.Second) }

func size(bytes int64) string { return strings.ReplaceAll(bytesize.Format(bytes), " ", "") }

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}

func listed(names v1alpha1.Names) string {
	text := strings.Join(names.First, ", ")
	if more := names.Count - len(names.First); more > 0 {
		text += " " + prose.AndMore(more)
	}
	return text
}

func plain(value string) screen.Text { return screen.Plain.Of(value) }

func bullet(indent int, style screen.Style) screen.Text {
	return style.Of(strings.Repeat(" ", indent) + "- ")
}

func margin(indent int) screen.Text { return plain(strings.Repeat(" ", indent)) }
