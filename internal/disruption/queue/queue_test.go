package queue_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/disruption/queue"
	"github.com/ballast-storage/ballast/test/property"
)

func migration(id, source, target string, priority queue.Priority) queue.Migration {
	return queue.Migration{ID: id, PV: id, Subsystem: id, Source: source, Target: target, Priority: priority, Ready: true}
}

func TestEvacuationGoesAheadOfOptimisation(t *testing.T) {
	migrations := []queue.Migration{
		migration("auto", "a", "b", queue.Optimisation), migration("manual", "a", "b", queue.Requested),
		migration("drain-1", "c", "d", queue.Evacuation), migration("drain-2", "c", "d", queue.Evacuation),
	}
	assert.Equal(t, []string{"drain-1", "drain-2", "manual"}, queue.Admit(migrations, queue.Limits{Cluster: 3, Node: 8}))
	assert.Equal(t, []string{"drain-1", "manual"}, queue.Admit(migrations, queue.Limits{Cluster: 3, Node: 1}))
}

func TestMovesOfOneVolumeKeepTheirOrder(t *testing.T) {
	unresolved := queue.Migration{ID: "there", PV: "db"}
	back := queue.Migration{ID: "back", PV: "db", Subsystem: "nqn", Ready: true}
	assert.Empty(t, queue.Admit([]queue.Migration{unresolved, back}, queue.Limits{Cluster: 9, Node: 9}))
}

func TestAdmissionKeepsTheLimitsAndWastesNoPlace(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limits := queue.Limits{Cluster: rapid.IntRange(1, 16).Draw(t, "cluster"), Node: rapid.IntRange(1, 8).Draw(t, "node")}
		var waiting []queue.Migration
		for i := range rapid.IntRange(1, 300).Draw(t, "migrations") {
			nodes := rapid.Permutation([]string{"a", "b", "c", "d"}).Draw(t, "nodes")
			m := migration(strconv.Itoa(i), nodes[0], nodes[1], queue.Priority(rapid.IntRange(0, 2).Draw(t, "priority")))
			m.Subsystem = strconv.Itoa(rapid.IntRange(0, 100).Draw(t, "subsystem"))
			waiting = append(waiting, m)
		}
		for len(waiting) > 0 {
			admitted := queue.Admit(waiting, limits)
			var running []int
			perNode, subsystems := map[string]int{}, map[string]int{}
			for i := range waiting {
				if m := &waiting[i]; m.Admitted || slices.Contains(admitted, m.ID) {
					m.Admitted, running = true, append(running, i)
					perNode[m.Source]++
					perNode[m.Target]++
					subsystems[m.Subsystem]++
					if perNode[m.Source] > limits.Node || perNode[m.Target] > limits.Node || subsystems[m.Subsystem] > 1 {
						t.Fatalf("migration %s breaks a limit", m.ID)
					}
				}
			}
			if len(running) == 0 || len(running) > limits.Cluster {
				t.Fatalf("%d migrations run, of %d, with limit %d", len(running), len(waiting), limits.Cluster)
			}
			if more := queue.Admit(waiting, limits); len(more) > 0 {
				t.Fatalf("there was room for %v too", more)
			}
			waiting = slices.Delete(waiting, running[0], running[0]+1)
		}
	})
}
