// Package canary is what the pods of a drill run. One appends blocks to a file and reports how that goes; another, which mounts the
// volume anew, reads them all back. Both print their reports as lines of JSON.
package canary

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// File is the canary's file. A write that has returned is lasting, and a read comes from the volume and not from a cache.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Command returns `ballast canary`.
func Command(open func(path string) (File, error)) *cobra.Command {
	var path, seed string
	var lifetime time.Duration
	var blocks int64
	command := &cobra.Command{Use: "canary", Short: "Write to a drill's volume, or read it back", SilenceUsage: true}
	command.PersistentFlags().StringVar(&path, "file", "", "the file to use, which write overwrites")
	command.PersistentFlags().StringVar(&seed, "seed", "", "text from which the blocks' content follows")
	add := func(name, short string, work func(*cobra.Command, File) error) *cobra.Command {
		child := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := open(path)
			if err != nil {
				return fmt.Errorf("--file: %w", err)
			}
			defer func() { _ = file.Close() }() // Each write was lasting when it returned.
			return work(cmd, file)
		}}
		command.AddCommand(child)
		return child
	}
	add("write", "Append blocks until terminated, and report once a second", func(cmd *cobra.Command, file File) error {
		Write(cmd.Context(), file, seed, lifetime, cmd.OutOrStdout())
		return nil
	}).Flags().DurationVar(&lifetime, "for", time.Hour, "end after this long")
	add("read", "Read the blocks back, and report what was found", func(cmd *cobra.Command, file File) error {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(Read(cmd.Context(), file, seed, blocks))
	}).Flags().Int64Var(&blocks, "blocks", 0, "how many blocks to read")
	return command
}

// LastReport finds the last whole report in a pod's log.
func LastReport[R Progress | Reading](log string) (R, bool) {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		var report R
		if strings.HasPrefix(line, "{") && json.Unmarshal([]byte(line), &report) == nil {
			return report, true
		}
	}
	var none R
	return none, false
}
