// Command reference writes the manual's generated pages: the API from the CRDs, and the plugin from
// its commands.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/ballast-storage/ballast/internal/cli"
)

func main() {
	crds := flag.String("crds", "", "the folder of the CRDs")
	output := flag.String("output", "", "the folder to write api.md and plugin.md to")
	flag.Parse()
	if err := write(*crds, *output); err != nil {
		log.Fatal(err)
	}
}

func write(crdDir, output string) error {
	crds, err := readCRDs(crdDir)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(output, 0o755),
		os.WriteFile(filepath.Join(output, "api.md"), []byte(apiPage(crds).String()), 0o644),
		os.WriteFile(filepath.Join(output, "plugin.md"), []byte(pluginPage(cli.Command()).String()), 0o644),
	)
}

// page is a Markdown document.
type page struct{ strings.Builder }

func newPage(title string) *page {
	p := &page{}
	p.WriteString("<!-- Written by `make generate`. Do not edit. -->\n")
	p.block("# %s", title)
	return p
}

func (p *page) block(format string, args ...any) { fmt.Fprintf(p, "\n"+format+"\n", args...) }

// table writes nothing if there are no rows.
func (p *page) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.block("| %s |\n|%s", strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		p.WriteString("|\n")
	}
}

// prose puts plain text on one line, and keeps a <placeholder> from being taken for HTML.
func prose(text string) string {
	parts := strings.Split(strings.Join(strings.Fields(text), " "), "`")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "<", `\<`)
	}
	return strings.Join(parts, "`")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

func link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.ReplaceAll(strings.ToLower(heading), " ", "-"))
}
