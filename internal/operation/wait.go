package operation

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/status"
)

// Wait says what a step is waiting for.
type Wait struct {
	Message string
	// Blockers are what stands in the way, each with its remedy.
	Blockers []string
	// Overdue is set when the wait has outlasted what is normal for it.
	Overdue bool
	// Unreadable is set when the backend could not be read.
	Unreadable error
}

// Waiting returns a wait for something that is under way.
func Waiting(format string, args ...any) *Wait {
	return &Wait{Message: fmt.Sprintf(format, args...)}
}

// Blocked returns a wait for blockers to clear.
func Blocked(message string, blockers ...string) *Wait {
	return &Wait{Message: message, Blockers: blockers}
}

func (w *Wait) String() string {
	if len(w.Blockers) == 0 {
		return w.Message
	}
	return status.Shorten(w.Message+": "+strings.Join(w.Blockers, " | "), status.MaxMessage)
}

// Mark sets the object's conditions from the wait.
func (w *Wait) Mark(obj status.Object) {
	reason := v1alpha1.ReasonProgressing
	switch {
	case w.Unreadable != nil:
		reason = v1alpha1.ReasonBackendUnavailable
	case len(w.Blockers) > 0:
		reason = v1alpha1.ReasonBlocked
	}
	if w.Overdue {
		status.MarkStalled(obj, reason, w.String())
	} else {
		status.MarkWaiting(obj, reason, w.String())
	}
}

// FailureError ends an operation that can never succeed.
type FailureError struct{ Cause string }

func (e *FailureError) Error() string { return e.Cause }

// Fail returns a FailureError.
func Fail(format string, args ...any) error {
	return &FailureError{Cause: fmt.Sprintf(format, args...)}
}

type unreadableError struct{ error }

// Unreadable marks the error, if any, as a failed reading of the backend.
func Unreadable(err error) error {
	if err == nil {
		return nil
	}
	return unreadableError{err}
}

// WaitIfUnreadable turns a failed reading into a wait, and leaves all else as it is.
func WaitIfUnreadable(wait *Wait, err error) (*Wait, error) {
	if failed, ok := errors.AsType[unreadableError](err); ok {
		return &Wait{Message: "waiting until the backend can be read: " + failed.Error(), Unreadable: failed}, nil
	}
	return wait, err
}
