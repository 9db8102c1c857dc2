// Package simplyblock is the only code that speaks simplyblock's REST API. Its quirks end here.
package simplyblock

import (
	"bytes"
	"context"
	"encoding/json"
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
	data, _, err := c.exchange(ctx, method, path, body)
	if err == nil && reply != nil {
		err = decode(data, reply)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// create posts body, and returns the UUID that the reply has only in the given header.
func (c *Client) create(ctx context.Context, path route, body any, header string) (string, error) {
	_, headers, err := c.exchange(ctx, http.MethodPost, path, body)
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

func (c *Client) exchange(ctx context.Context, method string, path route, body any) ([]byte, http.Header, error) {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, nil, err
	}
	outcome, began := Outcome{Method: method, Route: path.name()}, time.Now()
	defer func() {
		outcome.Took = time.Since(began)
		c.record(ctx, path, outcome)
	}()
	response, err := c.http.Do(request)
	if err != nil {
		return nil, nil, transportError(err)
	}
	defer response.Body.Close()

	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, nil, transportError(err)
	}
	outcome.Status = response.StatusCode
	switch {
	case len(data) > maxReplyBytes:
		return nil, nil, fmt.Errorf("the reply exceeds %d MiB", maxReplyBytes>>20)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, nil, newError(response.StatusCode, data)
	}
	return data, response.Header, nil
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

func list[W wire[T], T any](ctx context.Context, c *Client, path route) ([]T, error) {
	var replies []W
	if err := c.call(ctx, http.MethodGet, path, nil, &replies); err != nil {
		return nil, err
	}
	items := make([]T, len(replies))
	for i, reply := range replies {
		items[i] = reply.plain()
	}
	return items, nil
}
