// Package status is how every reconcile ends. The work returns nil or an error, where an *Error says why the object is not Ready.
// A Writer turns that into conditions, one status write, events, a log line and the next requeue.
package status

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/storage"
)

// Kind says what it takes to get past an Error.
type Kind int

const (
	// KindWaiting should end by itself. It raises the Reconciling condition.
	KindWaiting Kind = iota
	// KindStalled needs a person, or has lasted longer than is normal. Ballast keeps trying.
	KindStalled
	// KindFailed is final: no further attempt can succeed.
	KindFailed
)

// Error says why an object is not Ready. It describes a state to report, not a fault of the operator.
type Error struct {
	Kind Kind
	// Reason is for programs, and Message for people.
	Reason, Message string
	// Blockers are what stands in the way, each with its remedy.
	Blockers []string
	// Retry asks for another reconcile after the retry interval, because no watch will tell when the cause is gone.
	Retry bool
	// Unreadable means that the backend could not be read.
	Unreadable bool
}

// Error returns the message with its blockers, as conditions show it.
func (e *Error) Error() string {
	if len(e.Blockers) == 0 {
		return e.Message
	}
	return Shorten(e.Message+": "+strings.Join(e.Blockers, " | "), MaxMessage)
}

// Waiting returns an error that should end by itself.
func Waiting(reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Progressing is Waiting for something that is under way.
func Progressing(format string, args ...any) *Error {
	return Waiting(v1alpha1.ReasonProgressing, format, args...)
}

// Blocked is Waiting for blockers to clear. Without any, it is Progressing.
func Blocked(message string, blockers ...string) *Error {
	return Progressing("%s", message).BlockedBy(blockers...)
}

// Stalled returns an error that needs a person.
func Stalled(reason, format string, args ...any) *Error {
	return &Error{Kind: KindStalled, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Failed returns the error that ends a request for good.
func Failed(format string, args ...any) *Error {
	return &Error{Kind: KindFailed, Reason: v1alpha1.ReasonFailed, Message: fmt.Sprintf(format, args...)}
}

// Unreadable reports a failed read of the backend, which makes Ready unknown. It returns nil for nil.
func Unreadable(err error) error {
	if err == nil {
		return nil
	}
	e := Waiting(v1alpha1.ReasonBackendUnavailable, "waiting until the backend can be read: %v", err)
	if errors.Is(err, storage.ErrClusterNotFound) {
		e = Stalled(v1alpha1.ReasonMissing,
			"the backend does not know this cluster (%v); if it is gone for good, delete the StorageCluster and apply it again", err)
	}
	e.Unreadable = true
	return e.Retried()
}

// BackendError reports a call that should have changed the backend, and failed.
func BackendError(doing string, err error) *Error {
	if errors.Is(err, storage.ErrRefused) {
		return Stalled(v1alpha1.ReasonBackendRefused, "%s: %v", doing, err).Retried()
	}
	return Waiting(v1alpha1.ReasonBackendUnavailable, "%s: %v", doing, err).Retried()
}

// Retried sets Retry.
func (e *Error) Retried() *Error {
	e.Retry = true
	return e
}

// BlockedBy names what stands in the way of a wait. Without blockers it changes nothing.
func (e *Error) BlockedBy(blockers ...string) *Error {
	if len(blockers) > 0 {
		e.Reason, e.Blockers = v1alpha1.ReasonBlocked, blockers
	}
	return e
}

// StalledIf turns a wait that is overdue into a stall.
func (e *Error) StalledIf(overdue bool) *Error {
	if overdue && e.Kind == KindWaiting {
		e.Kind = KindStalled
	}
	return e
}

// AsWait returns err as an *Error if it is Waiting or Stalled, so that the work may yet succeed.
func AsWait(err error) (*Error, bool) {
	if e, ok := errors.AsType[*Error](err); ok && e.Kind != KindFailed {
		return e, true
	}
	return nil, false
}

// AsFailure returns err as an *Error if it is Failed.
func AsFailure(err error) (*Error, bool) {
	if e, ok := errors.AsType[*Error](err); ok && e.Kind == KindFailed {
		return e, true
	}
	return nil, false
}

// IsUnreadable reports whether err came from Unreadable.
func IsUnreadable(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Unreadable
}

// HasReason reports whether err is an *Error with that reason.
func HasReason(err error, reason string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Reason == reason
}
