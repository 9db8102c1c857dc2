package kubebin

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// Both sources give this version, so that a sandbox behaves the same on every machine.
const (
	minor   = "34"
	patch   = "3"
	version = "1." + minor + "." + patch
)

var (
	condaForge = source{
		name: "conda", version: version, needs: "micromamba", fetch: fetchConda,
		notice: "Fetching Kubernetes " + version + " from conda-forge. This happens once and takes under a minute.",
	}
	goModules = source{
		name: "go", version: version, needs: "go", fetch: buildFromModules,
		notice: "Building Kubernetes " + version + " from Go modules. This happens once and takes about 8 minutes on 2 cores.",
	}

	//go:embed multicall.go.txt
	multicallSource []byte
	stagingPattern  = regexp.MustCompile(`(?m)^\s*(k8s\.io/\S+) => \./staging/`)
)

func fetchConda(ctx context.Context, scratch, bin string) error {
	prefix := filepath.Join(scratch, "env")
	_, err := run(ctx, scratch, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+version, "kubernetes-client="+version)
	if err != nil {
		return err
	}
	for _, program := range programs {
		if err := os.Rename(filepath.Join(prefix, "bin", program), filepath.Join(bin, program)); err != nil {
			return err
		}
	}
	return nil
}

// buildFromModules links all programs into one binary, since they share most of their code.
func buildFromModules(ctx context.Context, scratch, bin string) error {
	if err := writeModule(ctx, scratch); err != nil {
		return err
	}
	// Clients reject a server whose version was not stamped in.
	ldflags := []string{"-s", "-w"}
	for _, pkg := range []string{"k8s.io/component-base/version", "k8s.io/client-go/pkg/version"} {
		ldflags = append(ldflags, fmt.Sprintf("-X %[1]s.gitVersion=v%[2]s -X %[1]s.gitMajor=1 -X %[1]s.gitMinor=%[3]s", pkg, version, minor))
	}
	const binary = "kubernetes"
	_, err := run(
		ctx,
		scratch,
		"go",
		"build",
		"-mod=mod",
		"-buildvcs=false",
		"-ldflags",
		strings.Join(ldflags, " "),
		"-o",
		filepath.Join(bin, binary),
		".",
	)
	if err != nil {
		return err
	}
	for _, program := range programs {
		if err := os.Symlink(binary, filepath.Join(bin, program)); err != nil {
			return err
		}
	}
	return nil
}

// writeModule writes a throwaway module that requires k8s.io/kubernetes. That module's own go.mod
// points at staging folders which are not published with it, so each gets its released version.
func writeModule(ctx context.Context, dir string) error {
	modFile := filepath.Join(dir, "go.mod")
	err := errors.Join(
		os.WriteFile(modFile, []byte("module multicall\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "main.go"), multicallSource, 0o600),
	)
	if err != nil {
		return err
	}
	listing, err := run(ctx, dir, "go", "list", "-m", "-json", "k8s.io/kubernetes@v"+version)
	if err != nil {
		return err
	}
	var upstream struct{ GoMod, GoVersion string }
	if err := json.Unmarshal(listing, &upstream); err != nil {
		return fmt.Errorf("decode the output of go list: %w", err)
	}
	upstreamMod, err := os.ReadFile(upstream.GoMod)
	if err != nil {
		return fmt.Errorf("read the go.mod of Kubernetes: %w", err)
	}
	var mod bytes.Buffer
	fmt.Fprintf(&mod, "module multicall\n\ngo %s\n\nrequire k8s.io/kubernetes v%s\n\n", upstream.GoVersion, version)
	for _, match := range stagingPattern.FindAllSubmatch(upstreamMod, -1) {
		fmt.Fprintf(&mod, "replace %[1]s => %[1]s v0.%[2]s.%[3]s\n", match[1], minor, patch)
	}
	return os.WriteFile(modFile, mod.Bytes(), 0o600)
}

func run(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=", "CGO_ENABLED=0")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w: %s", program, args[0], err, strings.TrimSpace(stderr.String()))
	}
	return out, nil
}
