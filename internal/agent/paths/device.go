package paths

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

// ownNamespace is the namespace of the volume that a subsystem was made for.
const ownNamespace = "1"

// pathInfix is what tells the name of one path from that of the device over all paths.
var pathInfix = regexp.MustCompile(`c\d+`)

// WithDevice connects the path that the environment names, hands use the block device of the
// subsystem's one volume, and disconnects. It refuses a subsystem that holds any other namespace.
func WithDevice(ctx context.Context, getenv func(string) string, out io.Writer, use func(device string) error) error {
	cfg, err := configFrom(getenv)
	if err != nil {
		return err
	}
	if len(cfg.targets) != 1 {
		return fmt.Errorf("VMIG_CONNECTIONS has %d entries: give the one path to measure", len(cfg.targets))
	}
	host := linuxHost{sysRoot: cfg.sysRoot, devRoot: cfg.devRoot}
	return agent{config: cfg, host: host, out: out}.withDevice(ctx, host, use)
}

func (a agent) withDevice(ctx context.Context, linux linuxHost, use func(device string) error) error {
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	// A path that a killed probe left behind is taken over. Anything else belongs to somebody.
	if slices.ContainsFunc(all, func(ctrl controller) bool { return !a.isTarget(ctrl) || len(ctrl.anaStates) > 1 }) {
		return fmt.Errorf("this host has other paths or namespaces of %s connected: disconnect them if nothing uses them", a.nqn)
	}
	if len(all) == 0 {
		if err := a.host.connect(a.targets[0], nil); err != nil {
			return fmt.Errorf("%w: check that the nvme-tcp module is loaded and that this worker can reach the node", err)
		}
	}
	var device string
	err = a.await(ctx, func(all []controller) (err error) {
		i := slices.IndexFunc(all, func(ctrl controller) bool { return a.isTarget(ctrl) && ctrl.serving() })
		if i < 0 {
			return fmt.Errorf("path %s does not serve %s: check that this worker can reach the node", a.targets[0], a.nqn)
		}
		device, err = linux.soleDevice(all[i])
		return err
	})
	if err == nil {
		err = use(device)
	}
	return errors.Join(err, a.drop(context.WithoutCancel(ctx), func(ctrl controller, _ []controller) bool { return a.isTarget(ctrl) }))
}

// soleDevice goes by the controller's own entries, since the numbers in device names are arbitrary.
func (h linuxHost) soleDevice(ctrl controller) (string, error) {
	attrs := attributes{dir: h.controllerDir(ctrl.name)}
	var name string
	var ids []string
	for _, entry := range attrs.list() {
		if namespacePattern.MatchString(entry.Name()) {
			name, ids = entry.Name(), append(ids, attrs.read(filepath.Join(entry.Name(), "nsid")))
		}
	}
	if attrs.err != nil {
		return "", fmt.Errorf("read the namespaces of controller %s: %w", ctrl.name, attrs.err)
	}
	if !slices.Equal(ids, []string{ownNamespace}) {
		return "", fmt.Errorf("controller %s shows namespaces %v: only a volume with a subsystem of its own is written to", ctrl.name, ids)
	}
	device := filepath.Join(h.devRoot, pathInfix.ReplaceAllString(name, ""))
	if _, err := os.Stat(device); err != nil {
		return "", fmt.Errorf("find the device of controller %s: %w", ctrl.name, err)
	}
	return device, nil
}
