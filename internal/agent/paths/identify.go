package paths

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"unsafe"
)

const (
	ioctlAdminCommand    = 0xC0484E41 // NVME_IOCTL_ADMIN_CMD
	opcodeIdentify       = 0x06
	listActiveNamespaces = 0x02
	identifySize         = 4096
)

// adminCommand is the kernel's struct nvme_passthru_cmd.
type adminCommand struct {
	opcode  uint8
	_       [23]byte
	address uint64
	_       uint32
	length  uint32
	dword10 uint32
	_       [28]byte
}

// activeNamespaces asks the target which namespaces a device's subsystem has. Sysfs cannot tell,
// since the kernel adds them one by one after a connect, and never says that it has finished.
// It returns none for a file that is not a device of the kernel.
func (linuxHost) activeNamespaces(device *os.File) ([]uint32, error) {
	if info, err := device.Stat(); err != nil || info.Mode().IsRegular() {
		return nil, err
	}
	reply := new([identifySize]byte)
	var pinner runtime.Pinner
	pinner.Pin(reply)
	defer pinner.Unpin()
	command := adminCommand{
		opcode: opcodeIdentify, dword10: listActiveNamespaces,
		address: uint64(uintptr(unsafe.Pointer(reply))), length: identifySize,
	}
	status, _, errno := syscall.Syscall(syscall.SYS_IOCTL, device.Fd(), ioctlAdminCommand, uintptr(unsafe.Pointer(&command)))
	switch {
	case errno != 0:
		return nil, errno
	case status != 0:
		return nil, fmt.Errorf("the target answers with NVMe status %#x", status)
	}
	var ids []uint32
	for entry := range slices.Chunk(reply[:], 4) {
		if id := binary.LittleEndian.Uint32(entry); id != 0 {
			ids = append(ids, id)
		}
	}
	return ids, nil
}
