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

// pathInfix matches the part of a path's device name that the multipath device's name lacks.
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
	var device *os.File
	err = a.await(ctx, func(all []controller) (err error) {
		device, err = a.holdDevice(linux, all)
		return err
	})
	if err == nil {
		err = errors.Join(use(device.Name()), device.Close())
	}
	return errors.Join(err, a.drop(context.WithoutCancel(ctx), func(ctrl controller, _ []controller) bool { return a.isTarget(ctrl) }))
}

// holdDevice opens the volume's device, since the kernel gives no other volume the name of one
// that is open. Up to then the name may change hands, so it is looked up once more.
func (a agent) holdDevice(linux linuxHost, all []controller) (*os.File, error) {
	name, err := a.findDevice(linux, all)
	if err != nil {
		return nil, err
	}
	device, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("open the device of %s: %w", a.nqn, err)
	}
	if err := a.checkDevice(linux, device); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	return device, nil
}

func (a agent) checkDevice(linux linuxHost, device *os.File) error {
	all, err := a.host.controllers(a.nqn)
	if err != nil {
		return err
	}
	name, err := a.findDevice(linux, all)
	if err != nil {
		return err
	}
	held, heldErr := device.Stat()
	current, currentErr := os.Stat(name)
	if err := errors.Join(heldErr, currentErr); err != nil {
		return fmt.Errorf("check the device of %s: %w", a.nqn, err)
	}
	if !os.SameFile(held, current) {
		return fmt.Errorf("%s is no longer the device of %s, so it is not written to", device.Name(), a.nqn)
	}
	ids, err := a.host.activeNamespaces(device)
	if err != nil {
		return fmt.Errorf("list the namespaces of %s: %w", a.nqn, err)
	}
	if len(ids) > 1 {
		return fmt.Errorf("%s has namespaces %v: only a volume with a subsystem of its own is written to", a.nqn, ids)
	}
	return nil
}

func (a agent) findDevice(linux linuxHost, all []controller) (string, error) {
	i := slices.IndexFunc(all, func(ctrl controller) bool { return a.isTarget(ctrl) && ctrl.serving() })
	if i < 0 {
		return "", fmt.Errorf("path %s does not serve %s: check that this worker can reach the node", a.targets[0], a.nqn)
	}
	return linux.soleDevice(all[i])
}

// soleDevice returns the device of a controller's only namespace. It reads the controller's own sysfs entries, since
// the numbers in device names are arbitrary.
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
