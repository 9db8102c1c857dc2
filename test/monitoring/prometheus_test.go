package monitoring_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"

	"github.com/ballast-storage/ballast/internal/controller/volume/rebalance/load"
	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/sandbox/local"
	"github.com/ballast-storage/ballast/internal/sandbox/process"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/test/prereq"
)

// Two jobs scrape the same gauges, which must not count twice.
const scrapeConfig = `
global: {scrape_interval: 1s}
scrape_configs:
- {job_name: one, static_configs: [{targets: [%[1]q]}]}
- {job_name: two, static_configs: [{targets: [%[1]q]}]}
`

const volumeGauges = `lvol_read_io_ps{cluster="ours",lvol="busy"} 700
lvol_write_io_ps{cluster="ours",lvol="busy"} 300
lvol_read_bytes_ps{cluster="ours",lvol="busy"} 7e6
lvol_write_bytes_ps{cluster="ours",lvol="busy"} 3e6
lvol_read_io_ps{cluster="theirs",lvol="foreign"} 1
lvol_write_io_ps{cluster="theirs",lvol="foreign"} 1
lvol_read_bytes_ps{cluster="theirs",lvol="foreign"} 1
lvol_write_bytes_ps{cluster="theirs",lvol="foreign"} 1
`

func TestPrometheusAnswersTheRebalancersQueries(t *testing.T) {
	t.Parallel()
	program, dir := prereq.Program(t, "prometheus"), t.TempDir()
	exporter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		_, _ = io.WriteString(w, volumeGauges)
	}))
	t.Cleanup(exporter.Close)
	port, err := local.ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	config := filepath.Join(dir, "prometheus.yml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, scrapeConfig, exporter.Listener.Addr()), 0o600))
	server, err := process.Start(process.Spec{Path: program, Log: filepath.Join(dir, "log"), Args: []string{
		"--config.file=" + config, "--storage.tsdb.path=" + filepath.Join(dir, "data"), "--web.listen-address=" + port.Address(),
	}})
	require.NoError(t, err)
	t.Cleanup(server.Kill)

	url := "http://" + port.Address()
	prometheus, err := api.NewClient(api.Config{Address: url})
	require.NoError(t, err)
	require.NoError(t, server.Await(t.Context(), func(ctx context.Context) error {
		value, _, err := promv1.NewAPI(prometheus).Query(ctx, `lvol_read_io_ps{lvol="busy"}`, time.Time{})
		if series, _ := value.(model.Vector); err == nil && len(series) < 2 {
			return errors.New("a job has yet to scrape")
		}
		return err
	}))

	meter := load.Prometheus{URL: url, Weights: rebalance.Weights{IOPS: 1, Megabytes: 1}}
	scores, err := meter.Scores(t.Context(), "ours", []storage.Volume{{ID: "busy"}, {ID: "foreign"}, {ID: "unknown"}})
	require.NoError(t, err)
	require.Equal(t, map[string]float64{"busy": meter.Weights.Score(storage.IO{OPS: 1000, Bytes: 10e6})}, scores)
}
