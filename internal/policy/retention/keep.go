package retention

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Thinned is what Keep returns in place of a tier for a backup that is not kept.
const Thinned = -1

// Keep returns the tier that keeps each good backup, given their times, newest first. The newest
// always stays.
func (r Rules) Keep(times []time.Time, now time.Time) []int {
	if len(times) == 0 {
		return nil
	}
	young := 1
	for young < len(times) && !r.expired(times[young], now) {
		young++
	}
	tiers := r.Tiers
	if len(tiers) == 0 {
		tiers = []Tier{{Count: len(times)}}
	}
	kept, room := assign(times[:young], capped(tiers, r.MaxVersions))
	// Until the coarse tiers have filled, the fine ones may use their room.
	wanted, _ := assign(times[:young], tiers)
	for i, tier := range wanted {
		if kept[i] == Thinned && tier != Thinned && room > 0 {
			kept[i] = tier
			room--
		}
	}
	return append(kept, slices.Repeat([]int{Thinned}, len(times)-young)...)
}

// assign returns the tier that keeps each backup, and how many places in the tiers stay unused. The finest tier keeps
// the newest backups. Each other tier keeps the first backup of a period, since that one is known as soon as it is
// made and never changes.
func assign(times []time.Time, tiers []Tier) (kept []int, unused int) {
	kept = slices.Repeat([]int{Thinned}, len(times))
	for t, tier := range tiers {
		left := tier.Count
		for i := 0; i < len(times) && left > 0; i++ {
			first := t == 0 || i == len(times)-1 || !times[i].Truncate(tier.Interval).Equal(times[i+1].Truncate(tier.Interval))
			if first && kept[i] == Thinned {
				kept[i] = t
				left--
			}
		}
		unused += left
	}
	return kept, unused
}

// capped lowers the tiers' counts until their total fits the limit. It takes from the finest tier first, so that the
// oldest restore points survive.
func capped(tiers []Tier, limit int) []Tier {
	tiers = slices.Clone(tiers)
	for i := range tiers {
		least := 0
		if i == 0 {
			least = 1
		}
		if excess := total(tiers) - limit; limit > 0 && excess > 0 {
			tiers[i].Count = max(tiers[i].Count-excess, least)
		}
	}
	return tiers
}

// Overrides describes each cap that keeps fewer backups than the schedule asks for.
func (r Rules) Overrides() []string {
	var notes, left []string
	if r.MaxVersions > 0 && total(r.Tiers) > r.MaxVersions {
		for _, tier := range capped(r.Tiers, r.MaxVersions) {
			left = append(left, fmt.Sprintf("%s,%d", tier.Name, tier.Count))
		}
		notes = append(notes,
			fmt.Sprintf("maxVersions keeps %d of the schedule's %d backups, as %q", r.MaxVersions, total(r.Tiers), strings.Join(left, " ")))
	}
	for _, tier := range r.Tiers {
		if r.MaxAge > 0 && int(r.MaxAge/tier.Interval) < tier.Count {
			notes = append(notes, fmt.Sprintf("maxAge ends before %s,%d does", tier.Name, tier.Count))
		}
	}
	return notes
}

func (r Rules) expired(made, now time.Time) bool { return r.MaxAge > 0 && now.Sub(made) > r.MaxAge }
