package load

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/ballast-storage/ballast/internal/policy/rebalance"
	"github.com/ballast-storage/ballast/internal/storage"
)

const queryTimeout = 15 * time.Second

// Transport carries the queries to Prometheus. Nil means the network.
type Transport interface{ http.RoundTripper }

// Prometheus reads the control plane's lvol_* gauges from a server that scrapes them.
type Prometheus struct {
	URL     string
	Weights rebalance.Weights
	// Transport, if set, carries the queries in place of the network.
	Transport Transport
}

// Scores rates the cluster's volumes with two queries, however many there are.
func (p Prometheus) Scores(ctx context.Context, cluster string, volumes []storage.Volume) (map[string]float64, error) {
	ops, err := p.sum(ctx, cluster, "io_ps")
	if err != nil {
		return nil, err
	}
	bytes, err := p.sum(ctx, cluster, "bytes_ps")
	if err != nil {
		return nil, err
	}
	scores := make(map[string]float64, len(volumes))
	for _, volume := range volumes {
		o, hasOPS := ops[volume.ID]
		if b, hasBytes := bytes[volume.ID]; hasOPS && hasBytes {
			scores[volume.ID] = p.Weights.Score(storage.IO{OPS: o, Bytes: b})
		}
	}
	return scores, nil
}

// sum adds the read and the write gauge of each volume.
func (p Prometheus) sum(ctx context.Context, cluster, gauge string) (map[string]float64, error) {
	client, err := api.NewClient(api.Config{Address: p.URL, RoundTripper: p.Transport})
	if err != nil {
		return nil, fmt.Errorf("using prometheusURL: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	// Several jobs may scrape the same gauge, so max and not sum.
	query := fmt.Sprintf("max by (lvol) (lvol_read_%[1]s{cluster=%[2]q}) + max by (lvol) (lvol_write_%[1]s{cluster=%[2]q})", gauge, cluster)
	value, _, err := promv1.NewAPI(client).Query(ctx, query, time.Time{})
	if err != nil {
		return nil, fmt.Errorf("querying Prometheus: %w; check prometheusURL", err)
	}
	vector, _ := value.(model.Vector)
	sums := make(map[string]float64, len(vector))
	for _, sample := range vector {
		if sum := float64(sample.Value); sum >= 0 && !math.IsInf(sum, 1) {
			sums[string(sample.Metric["lvol"])] = sum
		}
	}
	return sums, nil
}
