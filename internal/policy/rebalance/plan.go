// Package rebalance plans the migrations that relieve overloaded nodes. It predicts each migration's effect on both
// nodes, and plans it only if both end below the load that the source had.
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

// quietShare is the share of a cool node's I/O below which another node's I/O cannot explain why that node is hot.
const quietShare = 0.1

// epsilon keeps rounding errors from choosing between migrations that are equally good.
const epsilon = 1e-9

// Limits bound a plan.
type Limits struct {
	// Threshold is the deviation from which a node is hot, in percent.
	Threshold float64
	// Gap is how many points a target must be below the source.
	Gap float64
	// Volumes is the most volumes that one plan migrates.
	Volumes int
	// Sources is how many of the hottest nodes are considered.
	Sources int
	// Counted means that the scores only count volumes, and say nothing of their I/O.
	Counted bool
}

// Hot reports whether a node with that deviation should be relieved.
func (l Limits) Hot(deviation float64) bool { return deviation > 0 && deviation >= l.Threshold }

// Migration is one planned migration, with the deviations that are predicted once it and those before it are done.
type Migration struct {
	Unit

	Source, Target           string
	SourceAfter, TargetAfter float64
}

// Plan is the outcome of one cycle.
type Plan struct {
	Migrations []Migration
	// Deferred says, for each source that stays hot, why nothing more leaves it.
	Deferred []string
	// PinsBlock means that one of those sources has a pinned unit with I/O.
	PinsBlock bool
}

type planner struct {
	limits Limits
	nodes  []*forecast
	// volumesLeft is the number of volumes that this plan may still migrate.
	volumesLeft int
	// minSourceLoad is the load of the hottest node that is not a source. A source below it waits for the next cycle.
	minSourceLoad float64
	// maxCoolScore is the most I/O that any node has without being hot.
	maxCoolScore float64
}

type option struct {
	source, target *forecast
	unit           int
	// peak is the load of the worse of the two nodes afterwards.
	peak float64
}

// Decide plans one cycle. Each migration relieves the hottest source that can be relieved.
func Decide(nodes []Node, limits Limits) Plan {
	p := planner{limits: limits, volumesLeft: limits.Volumes, nodes: make([]*forecast, len(nodes))}
	for i := range nodes {
		p.nodes[i] = newForecast(&nodes[i])
		if !limits.Counted && !limits.Hot(nodes[i].Deviation) {
			p.maxCoolScore = max(p.maxCoolScore, p.nodes[i].score)
		}
	}
	slices.SortFunc(p.nodes, hottestFirst)
	sources := slices.Clone(p.nodes[:min(limits.Sources, len(nodes))])
	if len(sources) < len(nodes) {
		p.minSourceLoad = p.nodes[len(sources)].load
	}
	sources = slices.DeleteFunc(sources, func(f *forecast) bool { return !limits.Hot(f.Deviation) })

	var plan Plan
	for next, ok := p.next(sources); ok; next, ok = p.next(sources) {
		plan.Migrations = append(plan.Migrations, p.take(next))
	}
	for _, source := range sources {
		if p.hot(source) {
			plan.Deferred = append(plan.Deferred, fmt.Sprintf("%s stays hot: %s", source.Name, p.explain(source)))
			if !p.quiet(source) && len(source.excluded(Pinned)) > 0 {
				plan.PinsBlock = true
			}
		}
	}
	return plan
}

func hottestFirst(a, b *forecast) int {
	return cmp.Or(cmp.Compare(b.load, a.load), cmp.Compare(a.ID, b.ID))
}

func (p *planner) hot(f *forecast) bool { return f.load > 0 && f.load >= loadAt(p.limits.Threshold) }

// quiet reports whether a node has too little I/O to account for its latency.
func (p *planner) quiet(f *forecast) bool { return f.score < quietShare*p.maxCoolScore }

func (p *planner) next(sources []*forecast) (option, bool) {
	slices.SortFunc(sources, hottestFirst)
	for _, source := range sources {
		if p.hot(source) && source.load >= p.minSourceLoad && !p.quiet(source) && !source.dominated() {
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

// best finds the migration off source that leaves the more loaded of its two nodes lowest.
func (p *planner) best(source *forecast) (option, bool) {
	best, targets := option{source: source, peak: source.load}, p.targets(source)
	for i := range source.Units {
		unit := &source.Units[i]
		if unit.Exclusion != "" || source.left[i] || unit.Volumes > p.volumesLeft {
			continue
		}
		relief := source.cost(unit.Score)
		for _, target := range targets {
			if max(source.load-relief, target.load+relief) >= best.peak {
				break // The other targets are warmer still.
			}
			after := target.load + target.addedLoad(source, unit.Score)
			if peak := max(source.load-relief, after); peak < best.peak-epsilon && after < source.load*(1-margin) {
				best.target, best.unit, best.peak = target, i, peak
			}
		}
	}
	return best, best.target != nil
}

func (p *planner) take(o option) Migration {
	unit := o.source.Units[o.unit]
	if o.source.left == nil {
		o.source.left = map[int]bool{}
	}
	o.source.left[o.unit] = true
	o.source.load -= o.source.cost(unit.Score)
	o.target.load += o.target.addedLoad(o.source, unit.Score)
	// The source's slot is not counted as free, since the migrations run in any order.
	o.target.free--
	p.volumesLeft -= unit.Volumes
	return Migration{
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
		return "its volumes have under a tenth of the I/O of a node that is not hot, so its latency has another cause; " +
			"check its devices and network"
	case source.dominated():
		return "one volume or subsystem causes its load, and would overload any node; limit that with QoS"
	case p.volumesLeft == 0:
		return "this cycle has reached maxVolumeMigrationsPerCycle"
	case source.load < p.minSourceLoad:
		return "hotter nodes go first, in the next cycle"
	case len(p.targets(source)) == 0:
		return "no healthy node with a free subsystem slot is minHotColdDifferencePct cooler; add a node"
	}
	reasons := []string{"no move within maxVolumeMigrationsPerCycle would leave both nodes cooler than it is"}
	for _, exclusion := range []Exclusion{Pinned, Restricted, PoolQoS, Unmanaged, Busy, CoolingDown} {
		if names := source.excluded(exclusion); len(names) > 0 {
			reasons = append(reasons, fmt.Sprintf("%s: %s", exclusion, prose.List(names)))
		}
	}
	return strings.Join(reasons, "; ")
}

// excluded names the units with I/O that must stay for the given reason.
func (f *forecast) excluded(exclusion Exclusion) []string {
	var names []string
	for _, unit := range f.Units {
		if unit.Exclusion == exclusion && unit.Score > 0 {
			names = append(names, cmp.Or(unit.Binding.PVC, unit.Binding.PV, unit.VolumeID))
		}
	}
	return names
}
