package rebalance_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/policy/rebalance"
)

var clusters = flag.Int("clusters", 60, "how many generated clusters the comparison plays; make bench plays 1000")

// tally sums up how an algorithm did.
type tally struct {
	clusters, settled, near, worse, migrations int
	// ratio sums the final worst load over its lower bound.
	ratio float64
}

func (t tally) String() string {
	n := float64(t.clusters)
	return fmt.Sprintf("%d clusters, %d settled, %d within 10%% of the bound, %d worse; on average %.1f moves, worst load %.3f of the bound",
		t.clusters, t.settled, t.near, t.worse, float64(t.migrations)/n, t.ratio/n)
}

func (t *tally) play(w *testCluster, decide algorithm, limits rebalance.Limits) {
	before := w.worst()
	migrations, settled := w.run(decide, limits)
	ratio := w.worst() / w.bound()
	t.clusters, t.migrations, t.ratio = t.clusters+1, t.migrations+migrations, t.ratio+ratio
	if settled {
		t.settled++
	}
	if ratio <= 1.1 {
		t.near++
	}
	if w.worst() > before {
		t.worse++
	}
}

// compare plays both algorithms on the same clusters, all of which start hot, and returns our tally.
func compare(t *testing.T, limits rebalance.Limits) tally {
	t.Helper()
	var ours, theirs tally
	for seed := range *clusters {
		ours.play(generate(seed), rebalance.Decide, limits)
		theirs.play(generate(seed), simplyblock, limits)
	}
	t.Logf("Ballast:     %s", ours)
	t.Logf("simplyblock: %s", theirs)
	assert.Equal(t, ours.clusters, ours.settled, "it always settles")
	assert.Zero(t, ours.worse, "it never ends worse than it began")
	return ours
}

func TestComparisonWithLowThresholds(t *testing.T) {
	ours := compare(t, rebalance.Limits{Threshold: 1, Volumes: defaults.Volumes, Sources: defaults.Sources})
	assert.GreaterOrEqual(t, 100*ours.near, 95*ours.clusters, "95 in 100 end near the bound")
}

func TestComparisonWithDefaults(t *testing.T) { compare(t, defaults) }
