// Package csi stands in for simplyblock's CSI driver. Like the driver, it knows the backend only
// through the REST API and the credentials in the CSI Secret.
package csi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// REST calls the backend's API.
type REST struct {
	// URL ends where the paths of calls begin.
	URL   string
	Token string
	// Transport is the network unless it is set.
	Transport http.RoundTripper
}

// RefusalError is a reply with a status other than 2xx.
type RefusalError struct {
	Status int
	Body   string
}

func (r *RefusalError) Error() string { return fmt.Sprintf("status %d: %s", r.Status, r.Body) }

func refusedWith(err error, status int) bool {
	refusal, ok := errors.AsType[*RefusalError](err)
	return ok && refusal.Status == status
}

// Call sends body as JSON, decodes the answer into reply, and returns its Location header.
// Both body and reply may be nil.
func (r REST) Call(ctx context.Context, method, path string, body, reply any) (string, error) {
	location, err := r.exchange(ctx, method, path, body, reply)
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", method, path, err)
	}
	return location, nil
}

func (r REST) exchange(ctx context.Context, method, path string, body, reply any) (string, error) {
	var payload bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&payload).Encode(body); err != nil {
			return "", err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL+path, &payload)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+r.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Transport: r.Transport}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return "", err
	case response.StatusCode >= http.StatusMultipleChoices:
		return "", &RefusalError{Status: response.StatusCode, Body: string(answer)}
	case reply != nil:
		err = json.Unmarshal(answer, reply)
	}
	return response.Header.Get("Location"), err
}
