package retention

import (
	"cmp"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// The backend folds by age alone, so a policy that stays attached creeps up on what is kept. These
// margins are how long Ballast may be away in mid-fold before it gets there.
const (
	ScheduledMargin = 6 * time.Hour
	ManualMargin    = week
)

// Span covers a volume's backups by their numbers.
type Span struct {
	From, To int64
	// Oldest is when the first was made.
	Oldest time.Time
}

// Dropped are the backups that nobody wants any more.
type Dropped []Span

// Has reports whether a backup was dropped.
func (d Dropped) Has(number int64) bool {
	return slices.ContainsFunc(d, func(s Span) bool { return s.From <= number && number <= s.To })
}

// Without takes back the drop of one backup.
func (d Dropped) Without(number int64) (spans Dropped) {
	for _, span := range d {
		if span.From < number {
			spans = append(spans, Span{span.From, min(span.To, number-1), span.Oldest})
		}
		if span.To > number {
			spans = append(spans, Span{max(span.From, number+1), span.To, span.Oldest})
		}
	}
	return spans
}

// Compact joins neighbours, and forgets what the backend no longer holds. links must be all of the
// volume's backups.
func (d Dropped) Compact(links []storage.Backup) Dropped {
	var spans Dropped
	joined := false
	for _, link := range live(links) {
		switch has := d.Has(link.Number); {
		case has && joined:
			spans[len(spans)-1].To = link.Number
		case has:
			spans, joined = append(spans, Span{From: link.Number, To: link.Number, Oldest: link.CreatedAt}), true
		default:
			joined = false
		}
	}
	return spans
}

// Point is a backup that has an object.
type Point struct {
	Number    int64
	CreatedAt time.Time
	Manual    bool
}

// Horizon returns the time before which backups may be folded, as far as the points are concerned.
// It is zero if there are none.
func Horizon(points []Point) (horizon time.Time) {
	for _, point := range points {
		limit := point.CreatedAt.Add(-ScheduledMargin)
		if point.Manual {
			limit = point.CreatedAt.Add(-ManualMargin)
		}
		if horizon.IsZero() || limit.Before(horizon) {
			horizon = limit
		}
	}
	return horizon
}

// Foldable reports whether anything dropped is clearly older than the horizon.
func (d Dropped) Foldable(horizon time.Time) bool {
	return slices.ContainsFunc(d, func(s Span) bool { return s.Oldest.Add(2 * time.Minute).Before(horizon) })
}

// FoldAge returns the age beyond which the backend may fold, or zero if there is nothing to fold.
// Only dropped backups are ever that old: one that is unknown counts as manual.
func FoldAge(links []storage.Backup, points []Point, dropped Dropped, now time.Time) time.Duration {
	points = slices.Clone(points)
	for _, link := range live(links) {
		if !dropped.Has(link.Number) && !slices.ContainsFunc(points, func(p Point) bool { return p.Number == link.Number }) {
			points = append(points, Point{Number: link.Number, CreatedAt: link.CreatedAt, Manual: true})
		}
	}
	horizon := Horizon(points)
	if !dropped.Compact(links).Foldable(horizon) || !horizon.Before(now) {
		return 0
	}
	return now.Sub(horizon).Truncate(time.Minute) + time.Minute
}

// StillSafe reports whether an attached age has most of its margin left, given the age wanted now.
func StillSafe(attached, wanted time.Duration) bool {
	return wanted > 0 && attached > wanted-ScheduledMargin/6
}

// live returns the backups that hold data, oldest first.
func live(links []storage.Backup) []storage.Backup {
	links = slices.DeleteFunc(slices.Clone(links), func(b storage.Backup) bool { return !b.Live() })
	slices.SortFunc(links, func(a, b storage.Backup) int { return cmp.Compare(a.Number, b.Number) })
	return links
}
