package apiserver

import (
	"fmt"
	"net/http"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// tailLog serves the end of a container's log. It needs both the container and tailLines.
func (s *Server) tailLog(w http.ResponseWriter, r *request) error {
	if _, err := s.get(r.resource, r.key); err != nil {
		return err
	}
	query := r.URL.Query()
	lines, err := strconv.Atoi(query.Get("tailLines"))
	if err != nil || s.config.Logs == nil {
		return apierrors.NewBadRequest("only the last lines of a log are served")
	}
	log, found := s.config.Logs(r.key, query.Get("container"), lines)
	if !found {
		return apierrors.NewBadRequest("the container has not started, or its worker is down")
	}
	w.Header().Set("Content-Type", "text/plain")
	fmt.Fprintln(w, log)
	return nil
}
