package nbd

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	defaultPort    = "10809"
	requestTimeout = time.Minute
)

// Client is a connection to one export. It is safe for concurrent use, one request at a time.
type Client struct {
	conn net.Conn
	size int64

	mu     sync.Mutex
	stream *bufio.ReadWriter
	cookie uint64
}

// Dial connects to a URL of the form nbd://host:port/export.
func Dial(ctx context.Context, address string) (*Client, error) {
	target, err := url.Parse(address)
	if err != nil || target.Scheme != "nbd" || target.Hostname() == "" {
		return nil, fmt.Errorf("%q is not an NBD address: write nbd://HOST:PORT/EXPORT", address)
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), defaultPort)))
	if err != nil {
		return nil, fmt.Errorf("connect to %s: %w", address, err)
	}
	client := &Client{conn: conn, stream: buffered(conn)}
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() })
	err = client.negotiate(strings.TrimPrefix(target.Path, "/"))
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("open %s: %w", address, err)
	}
	return client, nil
}

func (c *Client) negotiate(name string) error {
	hello, err := receive[greeting](c.stream)
	if err != nil {
		return err
	}
	if hello.Magic != magicServer || hello.OptionMagic != magicOption || hello.Flags&flagFixedNewstyle == 0 {
		return errors.New("the server does not speak fixed-newstyle NBD")
	}
	length := uint32(len(name))
	err = c.send(uint32(flagFixedNewstyle), optionHeader{magicOption, optGo, length + 6}, length, []byte(name), uint16(0))
	if err != nil {
		return err
	}
	for {
		header, err := receive[optionReply](c.stream)
		if err != nil {
			return err
		}
		data, err := receiveOption(c.stream, header.Length)
		switch {
		case err != nil:
			return err
		case header.Type&repError != 0:
			return fmt.Errorf("the server refused: %s", data)
		case header.Type == repAck:
			return nil
		case header.Type == repInfo && len(data) == 12 && binary.BigEndian.Uint16(data) == infoExport:
			c.size = int64(binary.BigEndian.Uint64(data[2:]))
		}
	}
}

// Size is the export's size in bytes.
func (c *Client) Size() int64 { return c.size }

// ReadAt fills p from the export.
func (c *Client) ReadAt(p []byte, offset int64) (int, error) { return c.transfer(cmdRead, p, offset) }

// WriteAt writes p to the export.
func (c *Client) WriteAt(p []byte, offset int64) (int, error) { return c.transfer(cmdWrite, p, offset) }

// Flush asks the server to make all acknowledged writes lasting.
func (c *Client) Flush() error { return c.call(cmdFlush, nil, 0) }

// Close says goodbye and hangs up.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The goodbye is a courtesy, and the server may have left first.
	_ = c.conn.SetDeadline(time.Now().Add(time.Second))
	_ = c.send(request{Magic: magicRequest, Command: cmdDisconnect})
	if err := c.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (c *Client) transfer(command uint16, p []byte, offset int64) (int, error) {
	done := 0
	for chunk := range slices.Chunk(p, maxPayload) {
		if err := c.call(command, chunk, offset+int64(done)); err != nil {
			return done, err
		}
		done += len(chunk)
	}
	return done, nil
}

func (c *Client) call(command uint16, data []byte, offset int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	errno, err := c.exchange(command, data, offset)
	if err != nil {
		// The stream is out of step, so no later reply could be trusted.
		_ = c.conn.Close()
		return fmt.Errorf("NBD connection lost: %w", err)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

func (c *Client) exchange(command uint16, data []byte, offset int64) (CodeError, error) {
	if err := c.conn.SetDeadline(time.Now().Add(requestTimeout)); err != nil {
		return 0, err
	}
	c.cookie++
	var payload []byte
	if command == cmdWrite {
		payload = data
	}
	if err := c.send(request{magicRequest, 0, command, c.cookie, uint64(offset), uint32(len(data))}, payload); err != nil {
		return 0, err
	}
	answer, err := receive[reply](c.stream)
	switch {
	case err != nil:
		return 0, err
	case answer.Magic != magicReply || answer.Cookie != c.cookie:
		return 0, errors.New("the reply does not match the request")
	case command == cmdRead && answer.CodeError == 0:
		_, err = io.ReadFull(c.stream, data)
	}
	return answer.CodeError, err
}

func (c *Client) send(parts ...any) error {
	if err := send(c.stream, parts...); err != nil {
		return err
	}
	return c.stream.Flush()
}
