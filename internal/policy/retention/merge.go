package retention

import (
	"cmp"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Dropped backups this close before a restore point are left unmerged. They are the spare links that the backend merges first
// if somebody else backs the volume up during a merge.
const (
	ScheduledMargin = 6 * time.Hour
	ManualMargin    = week
	// spareIntervals widens the margin of a sparse schedule, which would otherwise hold no link.
	spareIntervals = 2
)

// Span is a range of a volume's backups, by their numbers.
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

// Without returns the spans with one backup no longer dropped.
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

// Compact joins adjacent spans, and leaves out the backups that the backend no longer holds. It must be given all of
// the volume's backups.
func (d Dropped) Compact(backups []storage.Backup) Dropped {
	var spans Dropped
	joined := false
	for _, backup := range live(backups) {
		switch has := d.Has(backup.Number); {
		case has && joined:
			spans[len(spans)-1].To = backup.Number
		case has:
			spans, joined = append(spans, Span{From: backup.Number, To: backup.Number, Oldest: backup.CreatedAt}), true
		default:
			joined = false
		}
	}
	return spans
}

// Point is a restore point: a backup that has a StorageBackup.
type Point struct {
	Number    int64
	CreatedAt time.Time
	Manual    bool
	// Interval is the time between the schedule's runs, or zero.
	Interval time.Duration
}

// Horizon returns the time before which backups may be merged without coming within the margin of any restore point.
// It is zero if there are no points.
func Horizon(points []Point) (horizon time.Time) {
	for _, point := range points {
		margin := ScheduledMargin
		if point.Manual {
			margin = ManualMargin
		}
		limit := point.CreatedAt.Add(-max(margin, spareIntervals*point.Interval+point.Interval/2))
		if horizon.IsZero() || limit.Before(horizon) {
			horizon = limit
		}
	}
	return horizon
}

// Mergeable reports whether anything dropped is clearly older than the horizon.
func (d Dropped) Mergeable(horizon time.Time) bool {
	return slices.ContainsFunc(d, func(s Span) bool { return s.Oldest.Add(2 * time.Minute).Before(horizon) })
}

// Merge says what the backend may merge. The zero value is nothing.
type Merge struct {
	// Versions is how many backups must stay. Unlike an age, a count stays safe however long nobody looks after the merge.
	Versions int
	// Age is that of the horizon.
	Age time.Duration
}

// PlanMerge returns a merge that reaches only dropped backups. One that is neither dropped nor a known point is kept as if it
// were manual.
func PlanMerge(backups []storage.Backup, points []Point, dropped Dropped, now time.Time) Merge {
	points, backups = slices.Clone(points), live(backups)
	for _, backup := range backups {
		if !dropped.Has(backup.Number) && !slices.ContainsFunc(points, func(p Point) bool { return p.Number == backup.Number }) {
			points = append(points, Point{Number: backup.Number, CreatedAt: backup.CreatedAt, Manual: true})
		}
	}
	horizon := Horizon(points)
	firstKept := slices.IndexFunc(backups, func(b storage.Backup) bool { return !b.CreatedAt.Before(horizon) })
	if firstKept <= 0 || !dropped.Compact(backups).Mergeable(horizon) || !horizon.Before(now) {
		return Merge{}
	}
	return Merge{Versions: len(backups) - firstKept, Age: now.Sub(horizon).Truncate(time.Minute)}
}

// live returns the backups that hold data, oldest first.
func live(backups []storage.Backup) []storage.Backup {
	backups = slices.DeleteFunc(slices.Clone(backups), func(b storage.Backup) bool { return !b.Live() })
	slices.SortFunc(backups, func(a, b storage.Backup) int { return cmp.Compare(a.Number, b.Number) })
	return backups
}
