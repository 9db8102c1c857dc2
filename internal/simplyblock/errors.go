package simplyblock

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/ballast-storage/ballast/internal/storage"
)

const maxDetail = 300

var errNullReply = errors.New("the reply is null")

// Error is an answer of the backend that is not a success.
type Error struct {
	Status int
	// Detail is empty for a bare 500, the backend's usual way to refuse.
	Detail string
}

func (e *Error) Error() string {
	switch {
	case e.Status == http.StatusUnauthorized || e.Status == http.StatusForbidden:
		return fmt.Sprintf("the control plane rejected Ballast's token (%d); list its service account in SB_K8S_ADMIN_SERVICE_ACCOUNTS",
			e.Status)
	case e.Detail == "":
		return fmt.Sprintf("the backend answered %d without a reason", e.Status)
	}
	return fmt.Sprintf("the backend answered %d: %s", e.Status, e.Detail)
}

// Is makes a refusal match storage.ErrRefused.
func (e *Error) Is(target error) bool {
	return target == storage.ErrRefused && e.Status <= http.StatusInternalServerError
}

func newError(status int, body []byte) *Error {
	var reply struct {
		Detail json.RawMessage `json:"detail"`
	}
	if json.Unmarshal(body, &reply) != nil {
		return &Error{Status: status}
	}
	var detail string
	if json.Unmarshal(reply.Detail, &detail) != nil {
		detail = validationDetail(reply.Detail)
	}
	return &Error{Status: status, Detail: fmt.Sprintf("%.*s", maxDetail, strings.Trim(detail, "'"))}
}

// validationDetail leaves out the echoed input, which can hold credentials.
func validationDetail(raw json.RawMessage) string {
	var problems []struct {
		Loc []json.RawMessage `json:"loc"`
		Msg string            `json:"msg"`
	}
	if json.Unmarshal(raw, &problems) != nil {
		return ""
	}
	texts := make([]string, len(problems))
	for i, problem := range problems {
		texts[i] = problem.Msg
		if n := len(problem.Loc); n > 0 {
			texts[i] = strings.Trim(string(problem.Loc[n-1]), `"`) + ": " + problem.Msg
		}
	}
	return strings.Join(texts, "; ")
}

// transportError drops the local port, so that one outage reads the same in every status.
func transportError(err error) error {
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		err = opErr.Err
	} else if urlErr, ok := errors.AsType[*url.Error](err); ok {
		err = urlErr.Err
	}
	return fmt.Errorf("the control plane did not answer: %w", err)
}

// IsRefused reports whether the backend itself turned the call down. After any other error, such
// as a timeout or a proxy's 502, the call may still take effect.
func IsRefused(err error) bool { return errors.Is(err, storage.ErrRefused) }

// IsNotFound reports whether the backend knows the route but not the object.
func IsNotFound(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Status == http.StatusNotFound && answer.Detail != "" && !IsUnsupported(err)
}

// IsUnsupported reports whether this version of the backend lacks the route.
func IsUnsupported(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Status == http.StatusNotFound && answer.Detail == "Not Found"
}

// IsInvalid reports whether the backend found the request malformed, so that a repeat cannot help.
func IsInvalid(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Status == http.StatusUnprocessableEntity
}

// IsBare reports whether the backend answered with a 500 that gives no reason.
func IsBare(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Status == http.StatusInternalServerError && answer.Detail == ""
}

// IsRepeat reports whether the backend refused to create something because it exists. Each route
// says so in its own way.
func IsRepeat(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	if !ok {
		return false
	}
	return answer.Status == http.StatusConflict || strings.Contains(answer.Detail, "already has a backup") ||
		strings.Contains(answer.Detail, "already exists") || strings.Contains(answer.Detail, "name must be unique")
}
