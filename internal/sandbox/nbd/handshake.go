package nbd

import (
	"encoding/binary"
	"errors"
)

// negotiate haggles until the client picks an export. A device it returns needs closing, even
// when it comes with an error.
func (s *session) negotiate() (Device, error) {
	if err := s.answer(greeting{magicServer, magicOption, flagFixedNewstyle | flagNoZeroes}); err != nil {
		return nil, err
	}
	flags, err := receive[uint32](s)
	if err != nil {
		return nil, err
	}
	if flags&^(flagFixedNewstyle|flagNoZeroes) != 0 {
		return nil, errors.New("unknown client flags")
	}
	for {
		header, err := receive[optionHeader](s)
		if err != nil {
			return nil, err
		}
		if header.Magic != magicOption {
			return nil, errors.New("bad option magic")
		}
		data, err := receiveOption(s, header.Length)
		if err != nil {
			return nil, err
		}
		var device Device
		switch header.Option {
		case optAbort:
			return nil, s.answerOption(optAbort, repAck, nil)
		case optExportName:
			return s.exportByName(string(data), flags)
		case optInfo, optGo:
			device, err = s.describe(header.Option, data)
		default:
			err = s.answerOption(header.Option, repUnsupported, nil)
		}
		if device != nil || err != nil {
			return device, err
		}
	}
}

// exportByName serves old clients, to which a refusal can only be a hang-up.
func (s *session) exportByName(name string, flags uint32) (Device, error) {
	device, err := s.open(name)
	if err != nil {
		return nil, err
	}
	var padding []byte
	if flags&flagNoZeroes == 0 {
		padding = make([]byte, 124)
	}
	return device, s.answer(exportInfo{uint64(device.Size()), exportFlags}, padding)
}

// describe answers INFO and GO, and keeps the device open after a GO.
func (s *session) describe(option uint32, data []byte) (Device, error) {
	name, ok := exportName(data)
	if !ok {
		return nil, s.answerOption(option, repInvalid, []byte("malformed export request"))
	}
	device, err := s.open(name)
	if err != nil {
		text := err.Error()
		return nil, s.answerOption(option, repUnknown, []byte(text[:min(len(text), maxOption/2)]))
	}
	err = s.answer(
		optionReply{magicOptionReply, option, repInfo, 12}, uint16(infoExport), exportInfo{uint64(device.Size()), exportFlags},
		optionReply{magicOptionReply, option, repInfo, 14}, uint16(infoBlockSize), [3]uint32{1, preferredBlock, maxPayload},
		optionReply{magicOptionReply, option, repAck, 0},
	)
	if option == optInfo {
		return nil, errors.Join(err, device.Close())
	}
	return device, err
}

// exportName decodes a counted name that is followed by a counted list of two-byte requests.
func exportName(data []byte) (string, bool) {
	if len(data) < 6 || uint64(binary.BigEndian.Uint32(data)) > uint64(len(data)-6) {
		return "", false
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	requests := int(binary.BigEndian.Uint16(data[end:]))
	return string(data[4:end]), len(data) == end+2+2*requests
}

func (s *session) answerOption(option, kind uint32, data []byte) error {
	return s.answer(optionReply{magicOptionReply, option, kind, uint32(len(data))}, data)
}
