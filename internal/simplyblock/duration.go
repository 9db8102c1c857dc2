package simplyblock

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

const day = 24 * time.Hour

var (
	durationPattern = regexp.MustCompile(`^(-)?P(?:(\d{1,2})Y)?(?:(\d{1,4})D)?` +
		`(?:T(?:(\d{1,4})H)?(?:(\d{1,6})M)?(?:(\d{1,9}(?:\.\d+)?)S)?)?$`)
	durationUnits = []time.Duration{365 * day, day, time.Hour, time.Minute, time.Second}
)

// isoDuration is an ISO 8601 duration as the backend writes it, such as P1DT2H5.01S.
type isoDuration struct{ time.Duration }

func (d *isoDuration) UnmarshalText(text []byte) error {
	match := durationPattern.FindStringSubmatch(string(text))
	if match == nil {
		return fmt.Errorf("%.40q is not an ISO 8601 duration", text)
	}
	d.Duration = 0
	if match[1] == "-" {
		// The backend's hosts disagree about the time, just after a start.
		return nil
	}
	for i, unit := range durationUnits {
		if amount, err := strconv.ParseFloat(match[i+2], 64); err == nil {
			d.Duration += time.Duration(amount * float64(unit))
		}
	}
	return nil
}
