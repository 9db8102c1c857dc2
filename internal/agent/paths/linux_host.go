package paths

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

var (
	namespacePattern   = regexp.MustCompile(`^nvme\d+(c\d+)?n\d+$`)
	optionValuePattern = regexp.MustCompile(`^[A-Za-z0-9._:+/=@-]+$`)
)

// linuxHost is the kernel's NVMe driver, reached through the host's /sys and /dev.
type linuxHost struct {
	sysRoot string
	devRoot string
}

func (h linuxHost) controllerDir(name string) string {
	return filepath.Join(h.sysRoot, "class", "nvme", name)
}

// checkVisible fails if sysfs shows no NVMe subsystem at all. That means that it is not the host's, and must not be
// mistaken for "not connected".
func (h linuxHost) checkVisible() error {
	dir := filepath.Join(h.sysRoot, "class", "nvme-subsystem")
	entries, err := os.ReadDir(dir)
	if err != nil && !gone(err) {
		return fmt.Errorf("list NVMe subsystems: %w", err)
	}
	if len(entries) == 0 {
		return fmt.Errorf("%s shows no NVMe subsystem at all: check that VMIG_SYS_ROOT is the host's /sys", dir)
	}
	return nil
}

func (h linuxHost) controllers(nqn string) ([]controller, error) {
	entries, err := os.ReadDir(h.controllerDir(""))
	if err != nil && !gone(err) {
		return nil, fmt.Errorf("list NVMe controllers: %w", err)
	}
	var found []controller
	for _, entry := range entries {
		attrs := attributes{dir: h.controllerDir(entry.Name())}
		if attrs.read("subsysnqn") == nqn {
			if ctrl := readController(&attrs); attrs.err == nil {
				found = append(found, ctrl)
			}
		}
		if attrs.err != nil && !gone(attrs.err) {
			return nil, fmt.Errorf("read controller %s: %w", entry.Name(), attrs.err)
		}
	}
	return found, nil
}

func readController(attrs *attributes) controller {
	ctrl := controller{
		name:      filepath.Base(attrs.dir),
		state:     attrs.read("state"),
		transport: attrs.read("transport"),
		address:   map[string]string{},
	}
	for field := range strings.SplitSeq(attrs.read("address"), ",") {
		key, value, _ := strings.Cut(field, "=")
		ctrl.address[key] = value
	}
	for _, entry := range attrs.list() {
		if namespacePattern.MatchString(entry.Name()) {
			// Without ANA the kernel uses a path as soon as it is live.
			ctrl.anaStates = append(ctrl.anaStates, attrs.readOr(filepath.Join(entry.Name(), "ana_state"), "optimized"))
		}
	}
	return ctrl
}

// identity returns who ctrl connected as. A target knows the host by these values, and the kernel
// would otherwise make up others.
func (h linuxHost) identity(ctrl controller) (identity, error) {
	attrs := attributes{dir: h.controllerDir(ctrl.name)}
	var options identity
	for _, option := range []struct{ name, value string }{
		{"hostnqn", attrs.read("hostnqn")},
		{"hostid", attrs.read("hostid")},
		{"dhchap_secret", attrs.readOr("dhchap_secret", "")},
		{"dhchap_ctrl_secret", attrs.readOr("dhchap_ctrl_secret", "")},
		{"host_iface", ctrl.address["host_iface"]},
	} {
		if option.value == "" || option.value == "none" {
			continue
		}
		if !optionValuePattern.MatchString(option.value) {
			return nil, fmt.Errorf("the %s of controller %s holds characters that a connect string cannot carry", option.name, ctrl.name)
		}
		options = append(options, option.name+"="+option.value)
	}
	if attrs.err != nil {
		return nil, fmt.Errorf("read the host identity of controller %s: %w", ctrl.name, attrs.err)
	}
	return options, nil
}

func (h linuxHost) connect(target connection, as identity) error {
	err := writeLine(filepath.Join(h.devRoot, "nvme-fabrics"), target.options(as))
	if err != nil && !errors.Is(err, syscall.EALREADY) {
		return fmt.Errorf("connect %s: %w", target, err)
	}
	return nil
}

func (h linuxHost) disconnect(ctrl controller) error {
	err := writeLine(filepath.Join(h.controllerDir(ctrl.name), "delete_controller"), "1")
	if err != nil && !gone(err) {
		return fmt.Errorf("disconnect %s: %w", ctrl.name, err)
	}
	return nil
}

// suggestedFastFail is the fast_io_fail_tmo, in seconds, of the backend's connect command.
const suggestedFastFail = "8"

// disableFastFail makes a path that was connected with the backend's suggestion hold I/O during a
// break, as the CSI driver's paths do. Any other value is an administrator's choice, and stays.
func (h linuxHost) disableFastFail(ctrl controller) error {
	const attribute = "fast_io_fail_tmo"
	attrs := attributes{dir: h.controllerDir(ctrl.name)}
	if attrs.readOr(attribute, "off") != suggestedFastFail {
		return nil
	}
	if err := writeLine(filepath.Join(attrs.dir, attribute), "-1"); err != nil {
		return fmt.Errorf("switch off the %s of %s: %w", attribute, ctrl.name, err)
	}
	return nil
}

// writeLine writes one line to a kernel file. It opens the file each time, since nvme-fabrics takes one connect per
// descriptor.
func writeLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

// gone reports whether err means that the kernel has removed the object, as it may at any time.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENODEV)
}

// attributes reads the files of one sysfs folder, and keeps the first error.
type attributes struct {
	dir string
	err error
}

func (a *attributes) read(name string) string {
	if a.err != nil {
		return ""
	}
	var content []byte
	content, a.err = os.ReadFile(filepath.Join(a.dir, name))
	return strings.TrimSpace(string(content))
}

func (a *attributes) readOr(name, absent string) string {
	if _, err := os.Stat(filepath.Join(a.dir, name)); gone(err) {
		return absent
	}
	return a.read(name)
}

func (a *attributes) list() []os.DirEntry {
	if a.err != nil {
		return nil
	}
	var entries []os.DirEntry
	entries, a.err = os.ReadDir(a.dir)
	return entries
}
