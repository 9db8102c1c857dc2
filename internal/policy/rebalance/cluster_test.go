package rebalance_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/ballast-storage/ballast/internal/policy/rebalance"
)

const (
	// coolDown is the default, in cycles of the default interval.
	coolDown  = 10
	maxCycles = 400
)

var shapes = []string{"uniform", "skewed", "giant"}

// deviation is the latency of a queue at that utilisation. Near saturation it goes on in a straight line.
func deviation(utilisation float64) float64 {
	const knee = 0.99
	return 100 * (max(utilisation/knee, 1)/(1-min(utilisation, knee)) - 1)
}

// testCluster is a simulated cluster of equal nodes. A unit's Score is the part of a node that it uses.
type testCluster struct {
	nodes []rebalance.Node
	// thaw holds the cycle at which a volume's cool-down ends.
	thaw map[string]int
}

// generate makes 5 to 100 nodes with 5 to 20 volumes each on average. The worst is 60 to 95% busy.
func generate(seed int) *testCluster {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	shape, count := shapes[seed%len(shapes)], 5+random.IntN(96)
	w := &testCluster{nodes: make([]rebalance.Node, count), thaw: map[string]int{}}
	perNode := 5 + random.IntN(16)
	for i := range count * perNode {
		score, node := 0.1+random.Float64(), random.IntN(count)
		switch {
		case shape == "skewed":
			score, node = math.Exp(random.NormFloat64()), int(float64(count)*math.Pow(random.Float64(), 2))
		case shape == "giant" && i == 0:
			score = 0.6 * float64(perNode) * (1 + 3*random.Float64())
		}
		w.nodes[node].Units = append(w.nodes[node].Units, rebalance.Unit{VolumeID: strconv.Itoa(i), Volumes: 1, Score: score})
	}
	scale := (0.6 + 0.35*random.Float64()) / w.worst()
	for i := range w.nodes {
		w.nodes[i].ID, w.nodes[i].Free = strconv.Itoa(i), math.MaxInt
		for j := range w.nodes[i].Units {
			w.nodes[i].Units[j].Score *= scale
		}
	}
	return w
}

func total(units []rebalance.Unit) (sum float64) {
	for i := range units {
		sum += units[i].Score
	}
	return sum
}

func (w *testCluster) worst() (worst float64) {
	for _, node := range w.nodes {
		worst = max(worst, total(node.Units))
	}
	return worst
}

// bound is a load that no placement keeps every node below.
func (w *testCluster) bound() float64 {
	var sum, largest float64
	for _, node := range w.nodes {
		for _, unit := range node.Units {
			sum, largest = sum+unit.Score, max(largest, unit.Score)
		}
	}
	return max(sum/float64(len(w.nodes)), largest)
}

func (w *testCluster) node(id string) *rebalance.Node {
	return &w.nodes[slices.IndexFunc(w.nodes, func(n rebalance.Node) bool { return n.ID == id })]
}

type algorithm func([]rebalance.Node, rebalance.Limits) rebalance.Plan

// run plays cycles until one moves nothing although no volume is cooling down.
func (w *testCluster) run(decide algorithm, limits rebalance.Limits) (migrations int, settled bool) {
	lastThaw := 0
	for cycle := range maxCycles {
		w.measure(cycle)
		plan := decide(w.nodes, limits)
		if len(plan.Migrations) == 0 && cycle >= lastThaw {
			return migrations, true
		}
		for _, migration := range plan.Migrations {
			source, target := w.node(migration.Source), w.node(migration.Target)
			source.Units = slices.DeleteFunc(source.Units, func(u rebalance.Unit) bool { return u.VolumeID == migration.VolumeID })
			migration.Exclusion, lastThaw = rebalance.CoolingDown, cycle+coolDown
			target.Units, w.thaw[migration.VolumeID] = append(target.Units, migration.Unit), lastThaw
			migrations++
		}
	}
	return migrations, false
}

func (w *testCluster) measure(cycle int) {
	for i := range w.nodes {
		node := &w.nodes[i]
		node.Deviation = deviation(total(node.Units))
		for j := range node.Units {
			if unit := &node.Units[j]; unit.Exclusion != "" && w.thaw[unit.VolumeID] <= cycle {
				unit.Exclusion = ""
			}
		}
	}
}

// simplyblock is the algorithm of simplyblock's operator: the busiest volumes of one hot node go to
// the coolest. It takes hot nodes in no defined order; here it gets the hottest first.
func simplyblock(nodes []rebalance.Node, limits rebalance.Limits) (plan rebalance.Plan) {
	nodes = slices.Clone(nodes)
	slices.SortFunc(nodes, func(a, b rebalance.Node) int { return cmp.Compare(b.Deviation, a.Deviation) })
	target := nodes[len(nodes)-1]
	for _, source := range nodes[:len(nodes)-1] {
		if source.Deviation < limits.Threshold || source.Deviation-target.Deviation < limits.Gap {
			break
		}
		eligible := slices.DeleteFunc(slices.Clone(source.Units), func(u rebalance.Unit) bool { return u.Exclusion != "" })
		slices.SortFunc(eligible, func(a, b rebalance.Unit) int { return cmp.Compare(b.Score, a.Score) })
		volumesLeft := total(eligible) / 10
		for i, unit := range eligible {
			if i == 0 || unit.Score <= volumesLeft && len(plan.Migrations) < limits.Volumes {
				volumesLeft -= unit.Score
				plan.Migrations = append(plan.Migrations, rebalance.Migration{Unit: unit, Source: source.ID, Target: target.ID})
			}
		}
		if len(plan.Migrations) > 0 {
			break
		}
	}
	return plan
}
