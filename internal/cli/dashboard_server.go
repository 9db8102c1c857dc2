package cli

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/manifest"
)

// patience is how long a request waits for fresh readings before it shows the last.
const patience = time.Second

//go:embed dashboard
var dashboardFiles embed.FS

// dashboardPage is parsed on first use, since most commands never need it. html/template keeps users' text as text.
var dashboardPage = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"age": age, "size": size, "count": count, "listed": listed, "shortHost": manifest.ShortHost,
		"percentUsed": percentUsed, "nodeState": nodeState, "deviceState": deviceState, "tone": toneOf,
		"severity": func(f finding) screen.Text { return severityStyle(f).Of(f.Cause) },
		"share":    func(a activity) float64 { return a.share },
		"took":     func(from, to metav1.Time) string { return duration.HumanDuration(to.Sub(from.Time)) },
	}).ParseFS(dashboardFiles, "dashboard/page.html"))
})

// toneOf turns a terminal's style into a class of the style sheet.
func toneOf(text screen.Text) string {
	return map[screen.Style]string{screen.Good: "good", screen.Warn: "warn", screen.Bad: "bad"}[text.Style]
}

// dashboard serves the page.
type dashboard struct {
	life    context.Context //nolint:containedctx // Reads outlive the requests that start them.
	status  feed[statusReport]
	history feed[[]v1alpha1.HistoryEntry]
	devices feed[deviceList]
	volumes feed[[]v1alpha1.VolumeFacts]
	chains  feed[[]v1alpha1.BackupChain]
}

func newDashboard(life context.Context, from dashboardSources) *dashboard {
	const quick, slow = time.Second, 5 * time.Second
	return &dashboard{
		life:    life,
		status:  feed[statusReport]{read: from.status, pause: quick},
		history: feed[[]v1alpha1.HistoryEntry]{read: from.history, pause: slow},
		devices: feed[deviceList]{read: from.devices, pause: slow},
		volumes: feed[[]v1alpha1.VolumeFacts]{read: from.volumes, pause: slow},
		chains:  feed[[]v1alpha1.BackupChain]{read: from.chains, pause: slow},
	}
}

// handler answers only GET, and only for the server's own names. Otherwise any web site could read the page, by pointing a name
// of its own at the loopback address.
func (d *dashboard) handler(port int) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", d.servePage)
	for _, name := range []string{"page.css", "page.js"} {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, dashboardFiles, "dashboard/"+name)
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "+
			"form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		address := url.URL{Host: strings.ToLower(r.Host)}
		ownName := address.Hostname() == "127.0.0.1" || address.Hostname() == "localhost"
		switch {
		case !ownName || cmp.Or(address.Port(), "80") != strconv.Itoa(port):
			http.Error(w, fmt.Sprintf("this dashboard answers only as http://127.0.0.1:%d/", port), http.StatusForbidden)
		case r.Method != http.MethodGet:
			header.Set("Allow", http.MethodGet)
			http.Error(w, "this dashboard is read-only", http.StatusMethodNotAllowed)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func (d *dashboard) servePage(w http.ResponseWriter, r *http.Request) {
	for _, refresh := range []func(context.Context){
		d.status.refresh, d.history.refresh, d.devices.refresh, d.volumes.refresh, d.chains.refresh,
	} {
		refresh(d.life)
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	readings := dashboardReadings{d.status.get(ctx), d.history.get(ctx), d.devices.get(ctx), d.volumes.get(ctx), d.chains.get(ctx)}
	number, _ := strconv.Atoi(r.FormValue("page")) // Anything else means the first.
	var page bytes.Buffer
	if err := dashboardPage().Execute(&page, readings.view(r.FormValue("find"), number)); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // A browser that has left cannot be told.
}
