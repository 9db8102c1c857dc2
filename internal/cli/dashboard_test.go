package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const markup = `<img src=x onerror="alert(1)">`

// fakeCluster answers a dashboard with 100 workers and so many volumes, whose names hold markup.
type fakeCluster struct {
	volumes int
	// failure, if set, is the answer to a read of the status. hangs has that wait instead.
	failure atomic.Pointer[error]
	hangs   atomic.Bool
	reads   atomic.Int32
}

func (f *fakeCluster) dashboard(life context.Context) http.Handler {
	cluster := clusterStatus{Name: "main", Overview: v1alpha1.Overview{Status: "active", CanLose: new(1)}}
	cluster.Operations = []activity{{Name: markup, Message: markup, Blockers: []string{markup}}}
	for i := range 100 {
		cluster.Nodes = append(
			cluster.Nodes,
			v1alpha1.NodeFacts{UUID: fmt.Sprint(i), Worker: fmt.Sprint("worker-", i), Zone: fmt.Sprint("zone-", i%3)},
		)
	}
	volumes := make([]v1alpha1.VolumeFacts, f.volumes)
	for i := range volumes {
		volumes[i] = v1alpha1.VolumeFacts{PVC: fmt.Sprint("shop/data-", i), Pool: markup, Paths: 2, MaxPaths: 2}
	}
	volumes[len(volumes)-1].Paths = 1
	return newDashboard(life, dashboardSources{
		status: func(ctx context.Context) (statusReport, error) {
			if f.reads.Add(1); f.hangs.Load() {
				<-ctx.Done()
			}
			return statusReport{Clusters: []clusterStatus{cluster}}, ptr.Deref(f.failure.Load(), ctx.Err())
		},
		history: func(context.Context) ([]v1alpha1.HistoryEntry, error) {
			return []v1alpha1.HistoryEntry{{Requester: markup}}, nil
		},
		devices: func(context.Context) (deviceList, error) { return deviceList{}, errors.New(markup) },
		volumes: func(context.Context) ([]v1alpha1.VolumeFacts, error) { return volumes, nil },
		chains:  func(context.Context) ([]v1alpha1.BackupChain, error) { return nil, nil },
	}).handler(8642)
}

func ask(handler http.Handler, method, address string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	handler.ServeHTTP(reply, httptest.NewRequest(method, address, nil))
	return reply
}

func pageAt(handler http.Handler, query string) string {
	return ask(handler, http.MethodGet, "http://127.0.0.1:8642/"+query).Body.String()
}

func TestTheDashboardAnswersOnlyGETForItsOwnName(t *testing.T) {
	handler := (&fakeCluster{volumes: 1}).dashboard(t.Context())
	for request, want := range map[string]int{
		"GET http://127.0.0.1:8642/":                  http.StatusOK,
		"GET http://LOCALHOST:8642/page.js":           http.StatusOK,
		"GET http://127.0.0.1:8642/page.html":         http.StatusNotFound,
		"GET http://rebound.example.com:8642/":        http.StatusForbidden,
		"GET http://localhost.example.com:8642/":      http.StatusForbidden,
		"GET http://127.0.0.1/":                       http.StatusForbidden,
		"POST http://127.0.0.1:8642/":                 http.StatusMethodNotAllowed,
		"HEAD http://127.0.0.1:8642/":                 http.StatusMethodNotAllowed,
		"GET http://127.0.0.1:8642/?page=-9999999999": http.StatusOK,
	} {
		method, address, _ := strings.Cut(request, " ")
		assert.Equal(t, want, ask(handler, method, address).Code, request)
	}
}

func TestTheDashboardStaysSmallAndPutsTroubleFirst(t *testing.T) {
	small, large := (&fakeCluster{volumes: 100}).dashboard(t.Context()), (&fakeCluster{volumes: 10000}).dashboard(t.Context())
	page := pageAt(large, "")
	assert.InEpsilon(t, len(pageAt(small, "")), len(page), 0.01)
	assert.Less(t, strings.Index(page, "shop/data-9999"), strings.Index(page, "shop/data-0"))
	assert.Contains(t, page, "shop/data-9999")
	assert.Contains(t, pageAt(large, "?page=400"), "shop/data-9998")
	assert.Contains(t, pageAt(large, "?find=+DATA-5000"), "shop/data-5000")
	assert.NotContains(t, page+pageAt(large, "?find="+url.QueryEscape(`">`+markup)), "<img")
}

func TestTheDashboardSaysWhenItHasLostTheCluster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := &fakeCluster{volumes: 1}
		handler := cluster.dashboard(t.Context())
		watch := func(seconds int) (page string) {
			for range seconds {
				<-time.After(time.Second)
				page = pageAt(handler, "")
			}
			return page
		}
		for _, lose := range []func(){
			func() { cluster.failure.Store(new(errors.New("connection refused"))) },
			func() { cluster.hangs.Store(true) },
		} {
			cluster.failure.Store(nil)
			assert.Contains(t, watch(2), "It can lose 1 more host")
			lose()
			page := watch(15)
			assert.Contains(t, page, "Lost the cluster")
			assert.Contains(t, page, "worker-99", "what was last known stays")
			assert.NotContains(t, page, "It can lose")
		}
		reads := cluster.reads.Load()
		<-time.After(time.Hour)
		assert.Equal(t, reads, cluster.reads.Load(), "nothing is read while nobody looks")
	})
}

func BenchmarkDashboardPage(b *testing.B) {
	for _, volumes := range []int{1000, 10000} {
		b.Run(fmt.Sprint(volumes, " volumes"), func(b *testing.B) {
			handler := (&fakeCluster{volumes: volumes}).dashboard(b.Context())
			for b.Loop() {
				pageAt(handler, "")
			}
		})
	}
}
