// Package local hands out the sandbox's addresses: loopback ports and sockets in private folders.
package local

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
)

// Host is the only address on which the sandbox listens.
const Host = "127.0.0.1"

// Listen listens on a free loopback port.
func Listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", Host+":0") //nolint:noctx // It does not block.
	if err != nil {
		return nil, fmt.Errorf("listen on loopback: %w", err)
	}
	return listener, nil
}

// Port is a loopback port kept for a child process, also while that child restarts.
type Port struct {
	Number int
	claim  net.PacketConn
}

// ReservePort picks a free port below the kernel's ephemeral range, where no outgoing connection
// takes it. Holding the UDP port of the same number keeps other sandboxes off it.
func ReservePort() (*Port, error) {
	const first, count, tries = 20000, 12000, 200
	for range tries {
		port := &Port{Number: first + rand.IntN(count)} //nolint:gosec // Not a secret.
		var err error
		if port.claim, err = net.ListenPacket("udp", port.Address()); err != nil { //nolint:noctx // It does not block.
			continue
		}
		if probe, err := net.Listen("tcp", port.Address()); err == nil { //nolint:noctx // It does not block.
			return port, probe.Close()
		}
		port.Release()
	}
	return nil, errors.New("found no free loopback port")
}

// Address returns host:port.
func (p *Port) Address() string { return net.JoinHostPort(Host, strconv.Itoa(p.Number)) }

// Release lets others take the port.
func (p *Port) Release() { _ = p.claim.Close() }

// SocketDir names unix sockets in a folder by short paths, since a socket's path may have only
// 108 bytes. The paths work for this user's processes until Close.
type SocketDir struct {
	dir *os.File
	pid string
}

// OpenSocketDir opens an existing folder.
func OpenSocketDir(path string) (*SocketDir, error) {
	pid, err := os.Readlink("/proc/self")
	if err != nil {
		return nil, fmt.Errorf("the sandbox needs Linux's /proc: %w", err)
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("open the socket folder: %w", err)
	}
	return &SocketDir{dir: dir, pid: pid}, nil
}

// Path returns the short path of a socket in the folder.
func (d *SocketDir) Path(name string) string {
	return fmt.Sprintf("/proc/%s/fd/%d/%s", d.pid, d.dir.Fd(), name)
}

// Close ends the short paths.
func (d *SocketDir) Close() { _ = d.dir.Close() }
