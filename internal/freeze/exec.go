package freeze

import (
	"context"
	"errors"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	utilexec "k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Command is a program to run in a container.
type Command struct {
	Pod       client.ObjectKey
	Container string
	Args      []string
	// Stdin may be nil.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a command to its end, as kubectl exec does.
type Exec func(context.Context, Command) error

// Denied reports whether Ballast lacks the right to run commands in the pod.
func Denied(err error) bool {
	if upgrade, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
		err = upgrade.Cause
	}
	return apierrors.IsForbidden(err)
}

// Exited reports whether the command ran, and ended with an error.
func Exited(err error) bool {
	_, exited := errors.AsType[utilexec.CodeExitError](err)
	return exited
}

// Through returns the Exec of an API server. Ballast has that right only where a namespace's owner has granted it.
func Through(config *rest.Config) (Exec, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("building a client for pods: %w", err)
	}
	return func(ctx context.Context, c Command) error {
		options := &corev1.PodExecOptions{Container: c.Container, Command: c.Args, Stdin: c.Stdin != nil, Stdout: true, Stderr: true}
		address := core.RESTClient().Post().Namespace(c.Pod.Namespace).Resource("pods").Name(c.Pod.Name).SubResource("exec").
			VersionedParams(options, scheme.ParameterCodec).URL()
		webSocket, webSocketErr := remotecommand.NewWebSocketExecutor(config, "GET", address.String())
		spdy, spdyErr := remotecommand.NewSPDYExecutor(config, "POST", address)
		executor, err := remotecommand.NewFallbackExecutor(
			webSocket,
			spdy,
			func(err error) bool { return httpstream.IsUpgradeFailure(err) && !Denied(err) },
		)
		if err := errors.Join(webSocketErr, spdyErr, err); err != nil {
			return err
		}
		return executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr})
	}, nil
}
