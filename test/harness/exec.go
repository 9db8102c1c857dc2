package harness

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
)

// Exec runs a command of `kubectl exec`, for whichever pod. stdin is nil if the client sends none.
type Exec func(command []string, stdin io.Reader, stdout, stderr io.Writer) error

// ServeHTTP speaks a kubelet's side of the protocol.
func (run Exec) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	remotecommand.ServeExec(w, r, run, "", "", "", r.Form["command"], options, Timeout, Timeout, remotecommand.SupportedStreamingProtocols)
}

// ExecInContainer is what the library calls.
func (run Exec) ExecInContainer(
	_ context.Context, _, _, _ string, command []string, stdin io.Reader, stdout, stderr io.WriteCloser,
	_ bool, _ <-chan remotecommand.TerminalSize, _ time.Duration,
) error {
	return run(command, stdin, stdout, stderr)
}

// AllowHooks grants the operator the right to run backup hooks in a namespace, as the manual says.
func (e *Env) AllowHooks(namespace string) {
	e.t.Helper()
	e.Kubectl("-n", namespace, "create", "rolebinding", "ballast-backup-hooks",
		"--clusterrole=ballast-backup-hooks", "--serviceaccount=simplyblock:simplyblock-operator")
}
