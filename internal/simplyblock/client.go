// Package simplyblock is the only code that speaks simplyblock's REST API. Its quirks end here.
package simplyblock

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// maxReplyBytes holds some 40,000 volumes of one pool.
const maxReplyBytes = 64 << 20

// Client calls one control plane. It never retries: most calls are not safe to repeat.
type Client struct {
	endpoint string
	http     *http.Client
	token    func() (string, error)
	report   func(Outcome)
	commands CommandLine
}

// New returns a client for the configured control plane.
func New(config Config) (*Client, error) {
	endpoint, err := config.endpoint()
	if err != nil {
		return nil, err
	}
	transport, err := config.transport()
	if err != nil {
		return nil, err
	}
	return &Client{endpoint: endpoint, token: config.token, report: config.Report, commands: config.CommandLine, http: &http.Client{
		Transport: transport,
		Timeout:   config.Timeout,
		// A redirect means a wrong path, and following it would hand the token to its target.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Endpoint returns the control plane's base URL.
func (c *Client) Endpoint() string { return c.endpoint }

// Ready returns nil when the control plane can reach its database.
func (c *Client) Ready(ctx context.Context) error {
	return c.call(ctx, http.MethodGet, route{template: "/_meta/ready"}, nil, nil)
}

// call sends body as JSON, if there is one, and decodes the answer into reply, if there is one.
func (c *Client) call(ctx context.Context, method string, path route, body, reply any) error {
	return c.stream(ctx, method, path, body, func(answer io.Reader) error {
		data, err := io.ReadAll(answer)
		if err != nil || reply == nil {
			return err
		}
		return decode(data, reply)
	})
}

// stream is call for one who reads the answer itself.
func (c *Client) stream(ctx context.Context, method string, path route, body any, read func(io.Reader) error) error {
	if _, err := c.exchange(ctx, method, path, body, read); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// create posts body, and returns the UUID that the reply has only in the given header.
func (c *Client) create(ctx context.Context, path route, body any, header string) (string, error) {
	headers, err := c.exchange(ctx, http.MethodPost, path, body, func(answer io.Reader) error {
		_, err := io.Copy(io.Discard, answer)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("POST %s: %w", path, err)
	}
	id := reference(headers.Get(header)).id()
	if id == "" {
		return "", fmt.Errorf("POST %s: the reply has no %s header", path, header)
	}
	return id, nil
}

func decode(data []byte, reply any) error {
	if bytes.Equal(bytes.TrimSpace(data), []byte("null")) {
		return errNullReply
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("decoding the reply: %w", err)
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, method string, path route, body any, read func(io.Reader) error) (http.Header, error) {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	outcome, began := Outcome{Method: method, Route: path.name()}, time.Now()
	defer func() {
		outcome.Took = time.Since(began)
		c.record(ctx, path, outcome)
	}()
	response, err := c.http.Do(request)
	if err != nil {
		return nil, transportError(err)
	}
	defer response.Body.Close()

	answer := &replyReader{body: http.MaxBytesReader(nil, response.Body, maxReplyBytes)}
	if response.StatusCode >= http.StatusMultipleChoices {
		data, _ := io.ReadAll(answer) // The reader keeps the error.
		err = newError(response.StatusCode, data)
	} else {
		err = read(answer)
	}
	if _, tooLong := errors.AsType[*http.MaxBytesError](answer.err); tooLong {
		outcome.Status = response.StatusCode
		return nil, fmt.Errorf("the reply exceeds %d MiB", maxReplyBytes>>20)
	}
	if answer.err != nil {
		return nil, transportError(answer.err)
	}
	outcome.Status = response.StatusCode
	return response.Header, err
}

// replyReader remembers why a reply broke off, which tells that from a reply that is malformed.
type replyReader struct {
	body io.Reader
	err  error
}

func (r *replyReader) Read(buffer []byte) (int, error) {
	n, err := r.body.Read(buffer)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

func (c *Client) newRequest(ctx context.Context, method string, path route, body any) (*http.Request, error) {
	var payload io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, fmt.Errorf("encoding the request: %w", err)
		}
		payload = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint+path.String(), payload)
	if err != nil {
		return nil, fmt.Errorf("building the request: %w", err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return request, nil
}

var errNoList = errors.New("it is not one list")

// wire is a reply object that can turn itself into its plain form.
type wire[T any] interface{ plain() T }

func one[W wire[T], T any](ctx context.Context, c *Client, method string, path route, body any) (T, error) {
	var reply W
	if err := c.call(ctx, method, path, body, &reply); err != nil {
		var none T
		return none, err
	}
	return reply.plain(), nil
}

// list decodes one item at a time, since a list of volumes is far larger than what is kept of it.
func list[W wire[T], T any](ctx context.Context, c *Client, path route) (items []T, err error) {
	err = c.stream(ctx, http.MethodGet, path, nil, func(answer io.Reader) error {
		if items, err = decodeList[W](json.NewDecoder(answer)); err != nil {
			return fmt.Errorf("decoding the reply: %w", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return items, nil
}

func decodeList[W wire[T], T any](decoder *json.Decoder) ([]T, error) {
	if opening, err := decoder.Token(); opening != json.Delim('[') {
		return nil, cmp.Or(err, errNoList)
	}
	items := []T{}
	for decoder.More() {
		var reply W
		if err := decoder.Decode(&reply); err != nil {
			return nil, err
		}
		items = append(items, reply.plain())
	}
	// A list that is cut short must not pass for a shorter one.
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errNoList)
	}
	return items, nil
}
