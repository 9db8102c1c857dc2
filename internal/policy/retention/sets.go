package retention

import (
	"slices"
	"time"
)

// Candidate is a scheduled backup that is good.
type Candidate struct {
	// Made is the same for all backups of one set, so that each of its volumes comes to the same result.
	Made time.Time
	// Whole means that all backups of its set are good, and as consistent as the policy asks.
	Whole bool
	// Repeat means that it is from a set that is not whole, and that an older candidate is from the same period.
	Repeat bool
}

// KeepWithSets is Keep for backups that may belong to sets. A broken set never takes the place of a whole one, and the attempts
// to repeat it take the place of nothing.
func (r Rules) KeepWithSets(candidates []Candidate, now time.Time) []int {
	kept := slices.Repeat([]int{Thinned}, len(candidates))
	for _, counts := range []func(i int) bool{
		func(i int) bool { return i == 0 || !candidates[i].Repeat },
		func(i int) bool { return candidates[i].Whole },
	} {
		var positions []int
		var times []time.Time
		for i, candidate := range candidates {
			if counts(i) {
				positions, times = append(positions, i), append(times, candidate.Made)
			}
		}
		for i, tier := range r.Keep(times, now) {
			if tier != Thinned {
				kept[positions[i]] = tier
			}
		}
	}
	return kept
}
