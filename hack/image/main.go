// Command image packs a static binary into an image archive, with no daemon and no base image.
// `docker load`, `podman load`, `ctr images import` and `crane push` all take the result.
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"io"
	"log"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	binary := flag.String("binary", "", "the program, which becomes /ballast")
	tag := flag.String("tag", "", "the image's name, as repository:tag")
	arch := flag.String("arch", "", "the program's GOARCH")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	if err := write(*binary, *tag, *arch, *output); err != nil {
		log.Fatal(err)
	}
}

func write(binary, tagText, arch, output string) error {
	tag, tagErr := name.NewTag(tagText)
	layer, layerErr := layerOf(binary)
	if err := errors.Join(tagErr, layerErr); err != nil {
		return err
	}
	// Keep these settings in step with the Dockerfile's.
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: "65532:65532", Entrypoint: []string{"/ballast"}},
	})
	if err != nil {
		return err
	}
	if image, err = mutate.AppendLayers(image, layer); err != nil {
		return err
	}
	return tarball.WriteToFile(output, tag, image)
}

// layerOf leaves out times and owners, so that the same binary gives the same image.
func layerOf(binary string) (v1.Layer, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	headerErr := archive.WriteHeader(&tar.Header{Name: "ballast", Mode: 0o755, Size: int64(len(content))})
	_, writeErr := archive.Write(content)
	if err := errors.Join(headerErr, writeErr, archive.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
