package bench_test

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/ballast-storage/ballast/test/harness"
)

// What simplyblock's control plane takes to answer. docs/evidence.md says how this was measured.
const (
	perRequest      = 8 * time.Millisecond
	perListedVolume = 190 * time.Microsecond
	// To answer for one volume, it searches all.
	perSearchedVolume = 70 * time.Microsecond
)

// delay makes the backend as slow as that, while it is on.
type delay struct {
	on atomic.Bool
	// volumes is the length of the last list.
	volumes atomic.Int64
}

func (d *delay) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		pause := perRequest
		switch harness.Route(r) {
		case "GET /clusters/*/storage-pools/*/volumes/":
			d.volumes.Store(int64(bytes.Count(answer.Body.Bytes(), []byte(`"pool_uuid"`))))
			pause += time.Duration(d.volumes.Load()) * perListedVolume
		case "GET /clusters/*/storage-pools/*/volumes/*/":
			pause += time.Duration(d.volumes.Load()) * perSearchedVolume
		}
		if d.on.Load() {
			<-time.After(pause)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The operator may have given up.
	})
}
