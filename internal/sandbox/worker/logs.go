package worker

import (
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/internal/sandbox/process"
)

const followPoll = 100 * time.Millisecond

// logsHandler serves the route of a kubelet that `kubectl logs` needs, and hands that of `kubectl exec` to Config.Exec.
func (f *Fleet) logsHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", func(w http.ResponseWriter, r *http.Request) {
		if f.Exec == nil {
			http.Error(w, "the sandbox's pods have no shell", http.StatusBadRequest)
			return
		}
		f.Exec.ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", f.serveLogs)
	return mux
}

func (f *Fleet) serveLogs(w http.ResponseWriter, r *http.Request) {
	path, child, found := f.findLog(client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("pod")}, r.PathValue("container"))
	if !found {
		http.Error(w, "the container has not started, or its worker is down", http.StatusBadRequest)
		return
	}
	log, err := os.Open(path)
	if err != nil {
		return // A container without a process has said nothing.
	}
	defer func() { _ = log.Close() }()
	w.Header().Set("Content-Type", "text/plain")
	if lines, err := strconv.Atoi(r.FormValue("tailLines")); err == nil {
		_, _ = log.Seek(0, io.SeekEnd)
		if tail := process.Tail(path, lines); tail != "" {
			_, _ = io.WriteString(w, tail+"\n")
		}
	}
	for {
		last := child == nil || hasEnded(child) || r.FormValue("follow") != "true"
		if _, err := io.Copy(w, log); err != nil || last || r.Context().Err() != nil {
			return
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
		case <-time.After(followPoll):
		}
	}
}

// Log returns what a container has printed. It is empty if the container has not started, or its worker is down.
func (f *Fleet) Log(pod client.ObjectKey, container string) string {
	path, _, _ := f.findLog(pod, container)
	content, _ := os.ReadFile(path)
	return string(content)
}

// Tail is the end of Log. It reports whether there is a log to read.
func (f *Fleet) Tail(pod client.ObjectKey, container string, lines int) (string, bool) {
	path, _, found := f.findLog(pod, container)
	return process.Tail(path, lines), found
}

func (f *Fleet) findLog(pod client.ObjectKey, name string) (path string, child Program, found bool) {
	for _, w := range f.all() {
		w.mu.Lock()
		if run := w.pods[pod]; run != nil && w.alive.Load() {
			for _, c := range run.containers {
				if c.spec.Name == name {
					path, child, found = c.log(), c.child, true
				}
			}
		}
		w.mu.Unlock()
	}
	return path, child, found
}

func hasEnded(program Program) bool {
	select {
	case <-program.Done():
		return true
	default:
		return false
	}
}
