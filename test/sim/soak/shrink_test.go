package soak_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func isWanted(step int) bool {
	return *onlySteps == "" || slices.Contains(strings.Split(*onlySteps, ","), strconv.Itoa(step))
}

// shrink leaves out steps for as long as the rest still fails.
func shrink(steps []string, fails func([]string) bool) []string {
	for before := 0; before != len(steps); {
		before = len(steps)
		for i := len(steps) - 1; i >= 0 && len(steps) > 1; i-- {
			if fewer := slices.Delete(slices.Clone(steps), i, i+1); fails(fewer) {
				steps = fewer
			}
		}
	}
	return steps
}

var stepLine = regexp.MustCompile(`\S+ step \d+: .*`)

// logShortest names the few steps that make a seed fail. Each try is a process, since a failure cannot be taken back within a test.
func logShortest(t *testing.T, seed int) {
	var steps []string
	for step := range stepsPerSeed {
		steps = append(steps, strconv.Itoa(step))
	}
	var story []string
	steps = shrink(steps, func(steps []string) bool {
		//nolint:gosec // It is this very test.
		try := exec.CommandContext(context.WithoutCancel(t.Context()), os.Args[0],
			"-test.run=^TestSoak$", "-test.cpu=1", fmt.Sprint("-seed=", seed), "-steps="+strings.Join(steps, ","))
		output, err := try.CombinedOutput()
		if err != nil {
			story = stepLine.FindAllString(string(output), -1)
		}
		return err != nil
	})
	t.Logf("It also fails with: make soak SEED=%d STEPS=%s\n%s", seed, strings.Join(steps, ","), strings.Join(story, "\n"))
}

func TestShrinkingKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	t.Parallel()
	fails := func(steps []string) bool {
		// The second step is needed only for as long as the first is there.
		return slices.Contains(steps, "c") && slices.Contains(steps, "e") && (!slices.Contains(steps, "a") || slices.Contains(steps, "b"))
	}
	assert.Equal(t, []string{"c", "e"}, shrink([]string{"a", "b", "c", "d", "e", "f"}, fails))
}
