// Package bundle writes a support bundle. It never reads a Secret or a ConfigMap, and hides the
// credentials that may stand in what it does read.
package bundle

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"
)

const folder = "ballast-report"

// Bundle is a gzipped tar archive in the making.
type Bundle struct {
	// Files counts what has been added, and Problems says what could not be.
	Files    int
	Problems []string

	zipped  *gzip.Writer
	archive *tar.Writer
	err     error
}

// New begins a bundle.
func New(out io.Writer) *Bundle {
	zipped := gzip.NewWriter(out)
	return &Bundle{zipped: zipped, archive: tar.NewWriter(zipped)}
}

// AddText adds a file, or else the reason why it is missing or incomplete.
func (b *Bundle) AddText(name, text string, problem error) {
	if b.missing(name, problem); text != "" {
		b.add(name, []byte(RedactText(text)))
	}
}

func (b *Bundle) missing(name string, problem error) {
	if problem != nil {
		b.Problems = append(b.Problems, fmt.Sprintf("%s: %v", name, problem))
	}
}

func (b *Bundle) add(name string, content []byte) {
	if b.err == nil {
		b.err = b.archive.WriteHeader(&tar.Header{Name: path.Join(folder, name), Mode: 0o600, Size: int64(len(content)), ModTime: time.Now()})
	}
	if b.err == nil {
		_, b.err = b.archive.Write(content)
	}
	b.Files++
}

// Close adds the list of problems, and returns the first error in writing.
func (b *Bundle) Close() error {
	if len(b.Problems) > 0 {
		b.AddText("problems.txt", strings.Join(b.Problems, "\n")+"\n", nil)
	}
	return errors.Join(b.err, b.archive.Close(), b.zipped.Close())
}
