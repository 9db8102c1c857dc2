package harness

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

// Timeout bounds each wait. It is generous, since only a failing test waits it out.
const Timeout = 2 * time.Minute

// Eventually calls check until it passes, or fails the test with its last complaint.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	require.NoError(t, sandbox.Until(ctx, func(context.Context) error { return check() }))
}

// WaitFor reads object anew until it exists and holds is true, or fails the test with its last state.
func WaitFor(t testing.TB, env *Env, object client.Object, holds func() bool) {
	t.Helper()
	Eventually(t, func() error {
		if err := env.refresh(t.Context(), object); err != nil || holds() {
			return err
		}
		return lastStateError{object}
	})
}

// WaitGone waits until an object no longer exists.
func WaitGone(t testing.TB, env *Env, object client.Object) {
	t.Helper()
	Eventually(t, func() error {
		switch err := env.refresh(t.Context(), object); {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		}
		return lastStateError{object}
	})
}

// lastStateError is an error that shows an object.
type lastStateError struct{ object client.Object }

func (s lastStateError) Error() string {
	s.object.SetManagedFields(nil)
	text, err := yaml.Marshal(s.object)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("the last state of %T was:\n%s", s.object, text)
}

// refresh reads into a blank object, since decoding over the old one would keep fields that are gone.
func (e *Env) refresh(ctx context.Context, object client.Object) error {
	target := reflect.ValueOf(object).Elem()
	fresh := reflect.New(target.Type())
	blank := fresh.Interface().(client.Object)
	blank.GetObjectKind().SetGroupVersionKind(object.GetObjectKind().GroupVersionKind())
	if err := e.Client.Get(ctx, client.ObjectKeyFromObject(object), blank); err != nil {
		return err
	}
	target.Set(fresh.Elem())
	return nil
}

// Events returns an object's events of one reason. The object must have been created or read.
func (e *Env) Events(object client.Object, reason string) []corev1.Event {
	e.t.Helper()
	require.NotEmpty(e.t, object.GetUID(), "read the object before asking for its events")
	var list corev1.EventList
	fields := client.MatchingFields{"involvedObject.uid": string(object.GetUID()), "reason": reason}
	require.NoError(e.t, e.Client.List(e.t.Context(), &list, fields))
	return list.Items
}

// WaitForEvent waits until an object has an event of that reason, and returns one.
func (e *Env) WaitForEvent(object client.Object, reason string) corev1.Event {
	e.t.Helper()
	var events []corev1.Event
	Eventually(e.t, func() error {
		if events = e.Events(object, reason); len(events) == 0 {
			return errors.New(object.GetName() + " has no event " + reason)
		}
		return nil
	})
	return events[0]
}
