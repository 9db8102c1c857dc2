// Package rebalance plans the moves that relieve overloaded nodes. It predicts each move's effect
// on both nodes, and takes it only if both end below the load that the source had.
package rebalance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/internal/prose"
)

// margin is the part of a node's load that is not worth a migration. It keeps noise in the
// measurements from sending a volume back and forth.
const margin = 0.02

// slight is the part of a cool node's I/O that is too little to have made another node hot.
const slight = 0.1

// tie keeps rounding errors from choosing between moves that are equally good.
const tie = 1e-9

// Limits bound a plan.
type Limits struct {
	// Threshold is the deviation from which a node is hot, in percent.
	Threshold float64
	// Gap is how many points a target must be below the source.
	Gap float64
	// Volumes is the most that one plan moves.
	Volumes int
	// Sources is how many of the hottest nodes are considered.
	Sources int
	// Counted means that the scores only count volumes, and say nothing of their I/O.
	Counted bool
}

// Hot reports whether a node with that deviation should be relieved.
func (l Limits) Hot(deviation float64) bool { return deviation > 0 && deviation >= l.Threshold }

// Move is one migration, with the deviations predicted once it and those before it are done.
type Move struct {
	Unit

	Source, Target           string
	SourceAfter, TargetAfter float64
}

// Plan is the outcome of one cycle.
type Plan struct {
	Moves []Move
	// Deferred says, for each source that stays hot, why nothing more leaves it.
	Deferred []string
	// PinsBlock means that one of those sources has a pinned unit with I/O.
	PinsBlock bool
}

type planner struct {
	limits Limits
	nodes  []*forecast
	// budget is the number of volumes that may still move.
	budget int
	// floor is the load of the hottest node that is no source.
	floor float64
	// carried is the most I/O that a node has without being hot.
	carried float64
}

type option struct {
	source, target *forecast
	unit           int
	// peak is the load of the worse of the two nodes afterwards.
	peak float64
}

// Decide plans one cycle. Each move relieves the hottest source that can be relieved.
func Decide(nodes []Node, limits Limits) Plan {
	p := planner{limits: limits, budget: limits.Volumes, nodes: make([]*forecast, len(nodes))}
	for i := range nodes {
		p.nodes[i] = newForecast(&nodes[i])
		if !limits.Counted && !limits.Hot(nodes[i].Deviation) {
			p.carried = max(p.carried, p.nodes[i].score)
		}
	}
	slices.SortFunc(p.nodes, hottestFirst)
	sources := slices.Clone(p.nodes[:min(limits.Sources, len(nodes))])
	if len(sources) < len(nodes) {
		p.floor = p.nodes[len(sources)].load
	}
	sources = slices.DeleteFunc(sources, func(f *forecast) bool { return !limits.Hot(f.Deviation) })

	var plan Plan
	for next, ok := p.next(sources); ok; next, ok = p.next(sources) {
		plan.Moves = append(plan.Moves, p.take(next))
	}
	for _, source := range sources {
		if p.hot(source) {
			plan.Deferred = append(plan.Deferred, fmt.Sprintf("%s stays hot: %s", source.Name, p.explain(source)))
			plan.PinsBlock = plan.PinsBlock || !p.quiet(source) && len(source.held(Pinned)) > 0
		}
	}
	return plan
}

func hottestFirst(a, b *forecast) int {
	return cmp.Or(cmp.Compare(b.load, a.load), cmp.Compare(a.ID, b.ID))
}

func (p *planner) hot(f *forecast) bool { return f.load > 0 && f.load >= loadAt(p.limits.Threshold) }

// quiet reports whether a node has too little I/O to account for its latency.
func (p *planner) quiet(f *forecast) bool { return f.score < slight*p.carried }

func (p *planner) next(sources []*forecast) (option, bool) {
	slices.SortFunc(sources, hottestFirst)
	for _, source := range sources {
		if p.hot(source) && source.load >= p.floor && !p.quiet(source) && !source.dominated() {
			if best, ok := p.best(source); ok {
				return best, true
			}
		}
	}
	return option{}, false
}

// dominated reports whether the node's load is, within the margin, that of one unit.
func (f *forecast) dominated() bool {
	largest := 0.0
	for i := range f.Units {
		if !f.left[i] {
			largest = max(largest, f.Units[i].Score)
		}
	}
	return f.cost(largest) >= f.load*(1-margin)
}

// targets returns the nodes that are cool enough and have room, coolest first.
func (p *planner) targets(source *forecast) []*forecast {
	var targets []*forecast
	for _, node := range p.nodes {
		if node.free > 0 && node.load < source.load && deviationAt(source.load)-deviationAt(node.load) >= p.limits.Gap {
			targets = append(targets, node)
		}
	}
	slices.SortFunc(targets, func(a, b *forecast) int { return hottestFirst(b, a) })
	return targets
}

// best finds the move off source that leaves the worse of its two nodes lowest.
func (p *planner) best(source *forecast) (option, bool) {
	best, targets := option{source: source, peak: source.load}, p.targets(source)
	for i := range source.Units {
		unit := &source.Units[i]
		if unit.Hold != "" || source.left[i] || unit.Volumes > p.budget {
			continue
		}
		relief := source.cost(unit.Score)
		for _, target := range targets {
			if max(source.load-relief, target.load+relief) >= best.peak {
				break // The other targets are warmer still.
			}
			after := target.load + target.burden(source, unit.Score)
			if peak := max(source.load-relief, after); peak < best.peak-tie && after < source.load*(1-margin) {
				best.target, best.unit, best.peak = target, i, peak
			}
		}
	}
	return best, best.target != nil
}

func (p *planner) take(o option) Move {
	unit := o.source.Units[o.unit]
	if o.source.left == nil {
		o.source.left = map[int]bool{}
	}
	o.source.left[o.unit] = true
	o.source.load -= o.source.cost(unit.Score)
	o.target.load += o.target.burden(o.source, unit.Score)
	// The source's slot is not counted as free, since the migrations run in any order.
	o.target.free--
	p.budget -= unit.Volumes
	return Move{
		Unit:        unit,
		Source:      o.source.ID,
		Target:      o.target.ID,
		SourceAfter: deviationAt(o.source.load),
		TargetAfter: deviationAt(o.target.load),
	}
}

func (p *planner) explain(source *forecast) string {
	switch {
	case source.score == 0:
		return "its volumes show no I/O, so its latency has another cause"
	case p.quiet(source):
		return "its volumes have under a tenth of the I/O of a node that is not hot, so its latency has another cause; check its devices and network"
	case source.dominated():
		return "one volume or subsystem causes its load, and would overload any node; limit that with QoS"
	case p.budget == 0:
		return "this cycle has reached maxVolumeMigrationsPerCycle"
	case source.load < p.floor:
		return "hotter nodes go first, in the next cycle"
	case len(p.targets(source)) == 0:
		return "no healthy node with a free subsystem slot is minHotColdDifferencePct cooler; add a node"
	}
	reasons := []string{"no move within maxVolumeMigrationsPerCycle would leave both nodes cooler than it is"}
	for _, hold := range []Hold{Pinned, Restricted, PoolQoS, Unmanaged, Busy, CoolingDown} {
		if names := source.held(hold); len(names) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s: %s", hold, prose.List(names)))
		}
	}
	return strings.Join(reasons, "; ")
}

// held names the units with I/O that stay for that reason.
func (f *forecast) held(hold Hold) []string {
	var names []string
	for _, unit := range f.Units {
		if unit.Hold == hold && unit.Score > 0 {
			names = append(names, cmp.Or(unit.Binding.PVC, unit.Binding.PV, unit.VolumeID))
		}
	}
	return names
}
