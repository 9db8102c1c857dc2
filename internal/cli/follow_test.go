package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/cli/screen"
)

func TestAStageStandsApartFromItsMessageWithoutColour(t *testing.T) {
	for _, width := range []int{0, 80} {
		var out strings.Builder
		m := meter{to: &screen.Screen{Out: &out, Width: width}, started: time.Now()}
		m.show(progress{stage: "Pending"})
		m.show(progress{stage: "Stopping", message: "waiting for the safety budget"})
		assert.Contains(t, out.String(), " Pending\n", "width %d", width)
		assert.Contains(t, out.String(), " Stopping: waiting for the safety budget\n", "width %d", width)
	}
}
