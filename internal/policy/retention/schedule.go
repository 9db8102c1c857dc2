// Package retention decides when a volume is backed up, which backups stay, and which the backend
// may merge away.
package retention

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day

	maxSpan = 100 * 365 * day
	// MaxPoints bounds the objects that one schedule keeps for one PVC.
	MaxPoints = 10000

	scheduleExample = "15m,4 60m,11 24h,7"
)

var (
	spanPattern = regexp.MustCompile(`^(\d+)([mhdw])$`)
	pairPattern = regexp.MustCompile(`^([^,]+),(\d+)$`)
	wordPattern = regexp.MustCompile(`\S+`)
	units       = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": day, "w": week}
)

// Tier keeps Count backups, Interval apart.
type Tier struct {
	// Name is the interval as it was written.
	Name     string
	Interval time.Duration
	Count    int
}

// Rules are a policy's settings. Zero means no cap, and no tests.
type Rules struct {
	// Tiers are finest first.
	Tiers        []Tier
	MaxVersions  int
	MaxAge       time.Duration
	TestInterval time.Duration
}

// ParseSpan reads an interval or an age, such as 15m or 7d. An empty text is zero.
func ParseSpan(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	match := spanPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%.40q is not a whole number and one of m, h, d or w, such as 7d", text)
	}
	n, err := strconv.ParseInt(match[1], 10, 64)
	if unit := units[match[2]]; err == nil && n > 0 && n <= int64(maxSpan/unit) {
		return time.Duration(n) * unit, nil
	}
	return 0, fmt.Errorf("%.40q is not between a minute and 100 years, such as 7d", text)
}

// ParseSchedule reads interval,count pairs. An error names the position of the pair at fault.
func ParseSchedule(text string) ([]Tier, error) {
	var tiers []Tier
	for _, word := range wordPattern.FindAllStringIndex(text, -1) {
		tier, err := parseTier(text[word[0]:word[1]], tiers)
		if err != nil {
			return nil, fmt.Errorf("at position %d: %w; example: %s", word[0]+1, err, scheduleExample)
		}
		tiers = append(tiers, tier)
	}
	return tiers, nil
}

func parseTier(pair string, finer []Tier) (Tier, error) {
	match := pairPattern.FindStringSubmatch(pair)
	if match == nil {
		return Tier{}, fmt.Errorf("%.40q is not interval,count", pair)
	}
	interval, err := ParseSpan(match[1])
	if err != nil {
		return Tier{}, err
	}
	count, err := strconv.Atoi(match[2])
	if err != nil || count < 1 || count > MaxPoints-total(finer) {
		return Tier{}, fmt.Errorf("each count must be 1 or more, and all together at most %d", MaxPoints)
	}
	if n := len(finer); n > 0 && interval <= finer[n-1].Interval {
		return Tier{}, fmt.Errorf("%s is not longer than %s before it; put the pairs in rising order", match[1], finer[n-1].Name)
	}
	return Tier{Name: match[1], Interval: interval, Count: count}, nil
}

func total(tiers []Tier) (points int) {
	for _, tier := range tiers {
		points += tier.Count
	}
	return points
}
