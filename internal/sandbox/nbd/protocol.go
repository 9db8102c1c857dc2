// Package nbd speaks the fixed-newstyle Network Block Device protocol: a server for the sandbox's
// volumes, and a small client so that the demo needs nothing but Go.
package nbd

import (
	"encoding/binary"
	"fmt"
	"io"
)

const (
	magicServer      uint64 = 0x4e42444d41474943 // NBDMAGIC
	magicOption      uint64 = 0x49484156454f5054 // IHAVEOPT
	magicOptionReply uint64 = 0x3e889045565a9
	magicRequest     uint32 = 0x25609513
	magicReply       uint32 = 0x67446698

	flagFixedNewstyle = 1 << 0
	flagNoZeroes      = 1 << 1

	optExportName = 1
	optAbort      = 2
	optInfo       = 6
	optGo         = 7

	repAck         = 1
	repInfo        = 3
	repError       = 1 << 31
	repUnsupported = repError + 1
	repInvalid     = repError + 3
	repUnknown     = repError + 6

	infoExport    = 0
	infoBlockSize = 3

	// exportFlags offers flush, forced unit access and write-zeroes.
	exportFlags = 1<<0 | 1<<2 | 1<<3 | 1<<6

	cmdRead        = 0
	cmdWrite       = 1
	cmdDisconnect  = 2
	cmdFlush       = 3
	cmdWriteZeroes = 6
	cmdFlagFUA     = 1 << 0

	// maxPayload is the size that clients may assume without asking.
	maxPayload     = 32 << 20
	maxOption      = 8 << 10
	preferredBlock = 4 << 10
)

// CodeError is a server's refusal of one request. The connection stays usable.
type CodeError uint32

// The refusals that the server sends.
const (
	ErrIO      CodeError = 5
	ErrInvalid CodeError = 22
	ErrNoSpace CodeError = 28
)

func (e CodeError) Error() string {
	switch e {
	case ErrIO:
		return "input/output error"
	case ErrInvalid:
		return "invalid request"
	case ErrNoSpace:
		return "write past the end of the volume"
	}
	return fmt.Sprintf("NBD error %d", uint32(e))
}

type greeting struct {
	Magic, OptionMagic uint64
	Flags              uint16
}

type optionHeader struct {
	Magic          uint64
	Option, Length uint32
}

type optionReply struct {
	Magic                uint64
	Option, Type, Length uint32
}

type exportInfo struct {
	Size  uint64
	Flags uint16
}

type request struct {
	Magic          uint32
	Flags, Command uint16
	Cookie, Offset uint64
	Length         uint32
}

type reply struct {
	Magic     uint32
	CodeError CodeError
	Cookie    uint64
}

// send writes fixed-size values and byte slices in network order.
func send(w io.Writer, parts ...any) error {
	for _, part := range parts {
		if err := binary.Write(w, binary.BigEndian, part); err != nil {
			return err
		}
	}
	return nil
}

func receive[T any](r io.Reader) (T, error) {
	var value T
	err := binary.Read(r, binary.BigEndian, &value)
	return value, err
}

// receiveOption reads the data of an option or its reply, whose length the peer chose.
func receiveOption(r io.Reader, length uint32) ([]byte, error) {
	if length > maxOption {
		return nil, fmt.Errorf("option of %d bytes is over the limit of %d", length, maxOption)
	}
	data := make([]byte, length)
	_, err := io.ReadFull(r, data)
	return data, err
}
