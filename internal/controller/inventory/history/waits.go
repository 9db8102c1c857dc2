package history

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const maxWaits = 16

// figures are counts and durations, which change while a wait stays the same. The digits of a name, as in worker-2, are none.
var figures = regexp.MustCompile(`(^|[ (])\d[\d.,/%hms]*`)

// await notes where the work stands now, and reports whether that begins another wait.
func await(waits []v1alpha1.HistoryWait, step, reason string, now time.Time) ([]v1alpha1.HistoryWait, bool) {
	if n := len(waits); n > 0 && waits[n-1].Seconds == nil {
		if last := &waits[n-1]; last.Step == step && figures.ReplaceAllString(last.Reason, "") == figures.ReplaceAllString(reason, "") {
			last.Reason = reason
			return waits, false
		}
	}
	waits = endWait(waits, now)
	if step == "" && reason == "" {
		return waits, false
	}
	if len(waits) >= maxWaits {
		shortest := slices.MinFunc(waits, func(a, b v1alpha1.HistoryWait) int { return cmp.Compare(*a.Seconds, *b.Seconds) })
		i := slices.Index(waits, shortest)
		waits = slices.Delete(waits, i, i+1)
	}
	return append(waits, v1alpha1.HistoryWait{Step: step, Reason: reason, StartedAt: metav1.NewTime(now).Rfc3339Copy()}), true
}

// endWait ends the wait that lasts. One that began in this same second was none.
func endWait(waits []v1alpha1.HistoryWait, now time.Time) []v1alpha1.HistoryWait {
	last := len(waits) - 1
	if last < 0 || waits[last].Seconds != nil {
		return waits
	}
	seconds := now.Unix() - waits[last].StartedAt.Unix()
	if seconds <= 0 {
		return waits[:last]
	}
	waits[last].Seconds = &seconds
	return waits
}
