package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
)

const (
	formatParam      = "response-format"
	formatEmpty      = "empty"
	formatIdentifier = "identifier"
	formatFull       = "full"

	// originMark starts a link in a view. It gives way to the address that the client used.
	originMark = "http://origin.invalid"
)

// response is encoded after the lock is given up, so its body must share no memory that changes.
type response struct {
	status  int
	headers [][2]string
	body    any
	text    string
	list    bool
}

func empty(status int) *response { return &response{status: status} }

func success(body any) *response { return &response{status: http.StatusOK, body: body} }

func listOf[T, V any](items []*T, view func(*T) V) *response {
	views := make([]V, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return &response{status: http.StatusOK, body: views, list: true}
}

type refusalBody struct {
	Error  string `json:"error,omitempty"`
	Detail string `json:"detail"`
}

func refuse(status int, format string, args ...any) *response {
	return &response{status: status, body: refusalBody{Detail: fmt.Sprintf(format, args...)}}
}

func badRequest(format string, args ...any) *response {
	return refuse(http.StatusBadRequest, format, args...)
}

func conflict(format string, args ...any) *response {
	return refuse(http.StatusConflict, format, args...)
}

func unmet(format string, args ...any) *response {
	return &response{status: http.StatusBadRequest, body: refusalBody{"Preconditions are not met", fmt.Sprintf(format, args...)}}
}

// crashed is the 500 that gives a reason.
func crashed(format string, args ...any) *response {
	return &response{status: http.StatusInternalServerError, body: struct {
		Status string `json:"status"`
		Detail string `json:"detail"`
	}{"An error occured while processing the request", fmt.Sprintf(format, args...)}}
}

// bare500 is how simplyblock refuses most things: with no reason.
func bare500() *response {
	return &response{status: http.StatusInternalServerError, text: "Internal Server Error"}
}

func createdAt(location string) *response {
	return empty(http.StatusCreated).with("Location", location)
}

// created answers a creation in the format asked for, or else in the route's usual one.
func (c *call) created(location, usualFormat string, view any) *response {
	reply := createdAt(location)
	switch cmp.Or(c.query.Get(formatParam), usualFormat) {
	case formatIdentifier:
		reply.body = path.Base(location)
	case formatFull:
		reply.body = view
	}
	return reply
}

func (r *response) with(header, value string) *response {
	r.headers = append(r.headers, [2]string{header, value})
	return r
}

func (r *response) write(w http.ResponseWriter, request *http.Request) {
	content := []byte(r.text)
	switch {
	case r.body != nil:
		encoded, err := json.Marshal(r.body)
		if err != nil {
			bare500().write(w, request)
			return
		}
		content = bytes.ReplaceAll(encoded, []byte(`"`+originMark), bytes.TrimSuffix(quoted(origin(request)), []byte(`"`)))
		w.Header().Set("Content-Type", "application/json")
	case r.text != "":
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	}
	for _, header := range r.headers {
		w.Header().Set(header[0], header[1])
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(content) // A client that has left cannot be told.
}
