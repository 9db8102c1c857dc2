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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/ballast-storage/ballast/internal/sandbox"
)

// Eventually calls check until it passes, or fails the test with its last complaint.
func (e *Env) Eventually(check func() error) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), e.Timeout)
	defer cancel()
	require.NoError(e.t, sandbox.Until(ctx, func(context.Context) error { return check() }))
}

// Eventually is Env.Eventually for a test that has no Env.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	(&Env{t: t, Timeout: Timeout}).Eventually(check)
}

// WaitFor reads object anew until it exists and holds is true, or fails the test with its last state.
func (e *Env) WaitFor(object client.Object, holds func() bool) {
	e.t.Helper()
	e.follow(object, func() error {
		if err := e.refresh(e.t.Context(), object); err != nil || holds() {
			return err
		}
		return lastStateError{object}
	})
}

// WaitGone waits until an object no longer exists.
func (e *Env) WaitGone(object client.Object) {
	e.t.Helper()
	e.follow(object, func() error {
		switch err := e.refresh(e.t.Context(), object); {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		}
		return lastStateError{object}
	})
}

// follow is Eventually with a further check at each change of an object, so that it sees brief states too.
func (e *Env) follow(object client.Object, check func() error) {
	e.t.Helper()
	complaint := check()
	if complaint == nil {
		return
	}
	kind, err := e.Client.GroupVersionKindFor(object)
	require.NoError(e.t, err)
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	watcher, err := e.Client.Watch(e.t.Context(), list, client.InNamespace(object.GetNamespace()),
		client.MatchingFields{"metadata.name": object.GetName()})
	require.NoError(e.t, err)
	defer watcher.Stop()
	for started, changes := time.Now(), watcher.ResultChan(); complaint != nil; complaint = check() {
		if time.Since(started) > e.Timeout {
			require.NoError(e.t, complaint, "after %s", e.Timeout)
		}
		select {
		case _, open := <-changes:
			if !open {
				changes = nil
			}
		case <-time.After(max(100*time.Millisecond, time.Since(started)/4)):
		}
	}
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
	e.Eventually(func() error {
		if events = e.Events(object, reason); len(events) == 0 {
			return errors.New(object.GetName() + " has no event " + reason)
		}
		return nil
	})
	return events[0]
}
