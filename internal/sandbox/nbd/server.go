package nbd

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"
)

const handshakeTimeout = 30 * time.Second

// Device is the storage behind an export. The server closes it when its client leaves.
type Device interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() int64
	Flush() error
}

// Server serves the devices that Open finds.
type Server struct {
	// Open resolves an export name. The client is shown the text of its error.
	Open func(exportName string) (Device, error)
}

// Serve accepts clients until the listener is closed. It then hangs up on them and returns nil.
func (s *Server) Serve(listener net.Listener) error {
	var sessions sync.WaitGroup
	defer sessions.Wait()
	stopped := make(chan struct{})
	defer close(stopped)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("accept an NBD client: %w", err)
		}
		left := make(chan struct{})
		sessions.Go(func() {
			defer close(left)
			_ = conn.SetDeadline(time.Now().Add(handshakeTimeout))
			// A client that breaks the protocol can be told nothing; it only loses its connection.
			_ = s.serve(conn, func() { _ = conn.SetDeadline(time.Time{}) })
		})
		sessions.Go(func() {
			select {
			case <-stopped:
			case <-left:
			}
			_ = conn.Close()
		})
	}
}

// session is one client's connection.
type session struct {
	*bufio.ReadWriter
	open   func(string) (Device, error)
	buffer []byte
}

func (s *Server) serve(conn io.ReadWriter, negotiated func()) error {
	client := &session{ReadWriter: buffered(conn), open: s.Open}
	device, err := client.negotiate()
	if device == nil {
		return err
	}
	if err == nil {
		negotiated()
		err = client.transmit(device)
	}
	return errors.Join(err, device.Close())
}

func buffered(conn io.ReadWriter) *bufio.ReadWriter {
	const size = 64 << 10
	return bufio.NewReadWriter(bufio.NewReaderSize(conn, size), bufio.NewWriterSize(conn, size))
}

func (s *session) transmit(device Device) error {
	for {
		req, err := receive[request](s)
		switch {
		case err != nil:
			return err
		case req.Magic != magicRequest:
			return errors.New("bad request magic")
		case req.Command == cmdDisconnect:
			return nil
		}
		var payload []byte
		if req.Command == cmdWrite {
			if req.Length > maxPayload {
				return fmt.Errorf("write of %d bytes is over the limit", req.Length)
			}
			payload = s.scratch(req.Length)
			if _, err := io.ReadFull(s, payload); err != nil {
				return err
			}
		}
		data, errno := s.execute(device, req, payload)
		if err := s.answer(reply{magicReply, errno, req.Cookie}, data); err != nil {
			return err
		}
	}
}

func (s *session) execute(device Device, req request, payload []byte) ([]byte, CodeError) {
	if errno := validate(req, uint64(device.Size())); errno != 0 {
		return nil, errno
	}
	var data []byte
	var err error
	switch req.Command {
	case cmdRead:
		data = s.scratch(req.Length)
		_, err = device.ReadAt(data, int64(req.Offset))
	case cmdWrite:
		_, err = device.WriteAt(payload, int64(req.Offset))
	case cmdWriteZeroes:
		err = s.zero(device, int64(req.Offset), req.Length)
	}
	if err == nil && (req.Command == cmdFlush || req.Flags&cmdFlagFUA != 0) {
		err = device.Flush()
	}
	if err != nil {
		return nil, ErrIO
	}
	return data, 0
}

func validate(req request, size uint64) CodeError {
	inside := req.Offset <= size && uint64(req.Length) <= size-req.Offset
	switch req.Command {
	case cmdFlush:
		return 0
	case cmdRead:
		if inside && req.Length <= maxPayload {
			return 0
		}
	case cmdWrite, cmdWriteZeroes:
		if inside {
			return 0
		}
		return ErrNoSpace
	}
	return ErrInvalid
}

// zero writes only where there is data, so that a sparse volume stays sparse.
func (s *session) zero(device Device, offset int64, length uint32) error {
	const stride = 256 << 10
	zeroes := make([]byte, min(length, stride))
	for length > 0 {
		chunk := s.scratch(min(length, stride))
		if _, err := device.ReadAt(chunk, offset); err != nil {
			return err
		}
		if blank := zeroes[:len(chunk)]; string(chunk) != string(blank) {
			if _, err := device.WriteAt(blank, offset); err != nil {
				return err
			}
		}
		offset += int64(len(chunk))
		length -= uint32(len(chunk))
	}
	return nil
}

func (s *session) scratch(length uint32) []byte {
	if int(length) > cap(s.buffer) {
		s.buffer = make([]byte, length)
	}
	return s.buffer[:length]
}

func (s *session) answer(parts ...any) error {
	if err := send(s, parts...); err != nil {
		return err
	}
	return s.Flush()
}
