package kernel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// tree is a worker's /sys and /dev. Every change is a rename, so a reader never sees half of one.
type tree struct {
	root string
	// fabrics is the FIFO's descriptor. It is open for writing too, so that it never reports an end.
	fabrics int
	// partial is a line of the FIFO that is not complete yet.
	partial string
}

func newTree(root string) (*tree, error) {
	t := &tree{root: root}
	for _, dir := range []string{"sys/class/nvme", "sys/class/nvme-subsystem", "dev"} {
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			return nil, err
		}
	}
	fifo := filepath.Join(root, "dev", "nvme-fabrics")
	err := syscall.Mkfifo(fifo, 0o600)
	if err == nil {
		t.fabrics, err = syscall.Open(fifo, syscall.O_RDWR|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	}
	return t, err
}

func (t *tree) close() {
	_ = syscall.Close(t.fabrics)
	t.fabrics = -1
}

func (t *tree) scratch() string { return filepath.Join(t.root, "scratch") }

func (t *tree) controllerDir(ctrl *controller) string {
	return filepath.Join(t.root, "sys/class/nvme", fmt.Sprint("nvme", ctrl.number))
}

func (t *tree) subsystemDir(ctrl *controller) string {
	return filepath.Join(t.root, "sys/class/nvme-subsystem", fmt.Sprint("nvme-subsys", ctrl.subsystem.number))
}

// takeConnects returns the lines written to nvme-fabrics since the last call.
func (t *tree) takeConnects() ([]string, error) {
	var buffer [4096]byte
	for {
		n, err := syscall.Read(t.fabrics, buffer[:])
		if errors.Is(err, syscall.EAGAIN) {
			lines := strings.Split(t.partial, "\n")
			t.partial = lines[len(lines)-1]
			return lines[:len(lines)-1], nil
		}
		if err != nil {
			return nil, fmt.Errorf("read nvme-fabrics: %w", err)
		}
		t.partial += string(buffer[:n])
	}
}

func (t *tree) deletionAsked(ctrl *controller) bool {
	info, err := os.Stat(filepath.Join(t.controllerDir(ctrl), "delete_controller"))
	return err == nil && info.Size() > 0
}

func (t *tree) add(ctrl *controller) error {
	err := os.WriteFile(t.scratch(), nil, 0o600)
	draft := t.scratch() + ".d"
	err = errors.Join(err, t.publish(draft, "delete_controller"))
	for name, value := range map[string]string{
		"subsysnqn": ctrl.subsystem.nqn,
		"transport": ctrl.transport,
		"address":   fmt.Sprintf("traddr=%s,trsvcid=%d", ctrl.path.IP, ctrl.path.Port),
		"hostnqn":   ctrl.identity.NQN,
		"hostid":    ctrl.identity.ID,
	} {
		err = errors.Join(err, t.write(draft, name, value))
	}
	dir := t.controllerDir(ctrl)
	return errors.Join(err,
		t.writeState(draft, ctrl),
		t.write(t.subsystemDir(ctrl), "subsysnqn", ctrl.subsystem.nqn),
		os.Rename(draft, dir),
		os.Symlink(filepath.Join("../../nvme", filepath.Base(dir)), filepath.Join(t.subsystemDir(ctrl), filepath.Base(dir))),
	)
}

func (t *tree) showState(ctrl *controller) error { return t.writeState(t.controllerDir(ctrl), ctrl) }

// writeState leaves the ANA state of a dead path as it was last seen, like Linux.
func (t *tree) writeState(dir string, ctrl *controller) error {
	if ctrl.state == backend.PathDead {
		return t.write(dir, "state", "connecting")
	}
	ana := "inaccessible"
	if ctrl.state == backend.PathAccessible {
		ana = "optimized"
	}
	namespace := fmt.Sprintf("nvme%dc%dn%s", ctrl.subsystem.number, ctrl.number, filepath.Base(ctrl.subsystem.namespaceID))
	return errors.Join(
		t.write(filepath.Join(dir, namespace), "nsid", ctrl.subsystem.namespaceID),
		t.write(filepath.Join(dir, namespace), "ana_state", ana),
		t.write(dir, "state", "live"),
	)
}

func (t *tree) remove(ctrl *controller, withSubsystem bool) error {
	dir, trash := t.controllerDir(ctrl), t.scratch()+".d"
	link := filepath.Join(t.subsystemDir(ctrl), filepath.Base(dir))
	var err error
	if withSubsystem {
		link = t.subsystemDir(ctrl)
		err = os.RemoveAll(filepath.Join(t.root, "dev", ctrl.subsystem.device()))
	}
	return errors.Join(err, os.Rename(dir, trash), os.RemoveAll(trash), os.RemoveAll(link))
}

func (t *tree) write(dir, name, value string) error {
	return errors.Join(os.WriteFile(t.scratch(), []byte(value+"\n"), 0o600), t.publish(dir, name))
}

// publish moves the scratch file into place.
func (t *tree) publish(dir, name string) error {
	return errors.Join(os.MkdirAll(dir, 0o700), os.Rename(t.scratch(), filepath.Join(dir, name)))
}
