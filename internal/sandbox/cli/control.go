package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
)

// environment is what leads a shell to a sandbox.
type environment struct {
	Kubeconfig, KubeBin, BackendURL, Token, NBD string
}

// serveControl answers the other commands, on a socket that the private folder protects.
func serveControl(ctx context.Context, box *sandbox.Sandbox) (stop func(), err error) {
	sockets, err := local.OpenSocketDir(box.Dir)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", sockets.Path(sandbox.ControlSocket))
	if err != nil {
		sockets.Close()
		return nil, fmt.Errorf("listen on the control socket: %w", err)
	}
	server := &http.Server{Handler: controlHandler(box), ReadHeaderTimeout: time.Minute}
	go server.Serve(listener) //nolint:errcheck // It returns only once closed.
	return func() {
		_ = server.Close()
		sockets.Close()
	}, nil
}

func controlHandler(box *sandbox.Sandbox) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /env", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(environment{
			Kubeconfig: box.Kubeconfig, KubeBin: box.KubeBin, BackendURL: box.BackendURL, Token: box.AdminToken, NBD: box.NBD,
		})
	})
	mux.HandleFunc("GET /stats", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(box.Backend.Stats())
	})
	mux.HandleFunc("POST /fault", withWords(box, injectFault))
	mux.HandleFunc("POST /load", withWords(box, setLoad))
	return mux
}

// withWords serves a command whose arguments are the request's body.
func withWords(box *sandbox.Sandbox, do func(context.Context, *sandbox.Sandbox, []string) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var words []string
		err := json.NewDecoder(r.Body).Decode(&words)
		if err == nil {
			err = do(r.Context(), box, words)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}

// call asks the background process of the sandbox in dir.
func call(ctx context.Context, dir, method, path string, words []string, reply any) error {
	conn, err := dialControl(ctx, dir)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	body, err := json.Marshal(words)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://sandbox"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	transport := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("ask the sandbox: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return fmt.Errorf("read the sandbox's answer: %w", err)
	case response.StatusCode != http.StatusOK:
		return errors.New(string(bytes.TrimSpace(answer)))
	case reply == nil:
		return nil
	}
	return json.Unmarshal(answer, reply)
}

func dialControl(ctx context.Context, dir string) (net.Conn, error) {
	if owner, err := sandbox.Owner(dir); err != nil || owner == 0 {
		return nil, fmt.Errorf("%w in %s: start one with `ballast-sandbox up`, or give its --dir", sandbox.ErrNoSandbox, dir)
	}
	sockets, err := local.OpenSocketDir(dir)
	if err != nil {
		return nil, err
	}
	defer sockets.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", sockets.Path(sandbox.ControlSocket))
	if err != nil {
		return nil, fmt.Errorf("the sandbox in %s is starting or stopping: %w", dir, err)
	}
	return conn, nil
}
