package safety_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/storage/storagetest"
	"github.com/ballast-storage/ballast/test/property"
)

// model judges an outage by brute force, and shares no code with the policy. It tries every way in
// which the backend may have laid out a stripe, and every volume's paths.
type model struct {
	storagetest.Builder

	// domainOf maps hosts to failure domains, or is empty.
	domainOf map[string]int
	// down nodes carry no I/O; stale ones do, but their data cannot be relied on.
	down, stale []string
}

func drawModel(t *rapid.T) *model {
	scheme := rapid.SampledFrom([][2]int{{1, 0}, {1, 1}, {2, 1}, {4, 1}, {1, 2}, {2, 2}, {4, 2}}).Draw(t, "scheme")
	width := scheme[0] + scheme[1]
	hosts := "abcdefgh"[:rapid.IntRange(width+1, 8).Draw(t, "hosts")]
	var nodes []string
	for slot := range rapid.IntRange(1, 2).Draw(t, "nodes per host") {
		for _, host := range hosts {
			nodes = append(nodes, fmt.Sprintf("%c%d", host, slot))
		}
	}
	m := &model{Builder: storagetest.Cluster(scheme[0], scheme[1], nodes...), domainOf: map[string]int{}}
	// A stripe can avoid sharing a domain only where there is one for each of its chunks.
	if count := rapid.IntRange(width-1, len(hosts)).Draw(t, "domains"); count >= max(width, 2) {
		domains := make([]string, count)
		for _, host := range rapid.Permutation([]rune(hosts)).Draw(t, "order") {
			domain := len(m.domainOf) % count
			domains[domain], m.domainOf[string(host)] = domains[domain]+string(host), domain
		}
		m.Domains(domains...)
	}
	for _, node := range nodes {
		if rapid.Bool().Draw(t, "holds a volume") {
			m.Holds(node, "on-"+node)
		}
	}
	return m
}

func (m *model) drawTrouble(t *rapid.T) {
	troubled := rapid.SliceOfNDistinct(rapid.SampledFrom(m.Nodes), 0, 2, func(n storage.Node) string { return n.ID })
	for _, node := range troubled.Draw(t, "troubled") {
		if rapid.Bool().Draw(t, "dead") {
			m.Is(node.ID, rapid.SampledFrom([]storage.NodeStatus{storage.NodeOffline, storage.NodeUnreachable}).Draw(t, "status"))
			m.down = append(m.down, node.ID)
		} else {
			m.stale = append(m.stale, node.ID)
		}
	}
}

func (m *model) survives(stopped []string) bool {
	down := slices.Concat(m.down, stopped)
	for _, volume := range m.Volumes {
		primary, _ := m.Node(volume.NodeID)
		if !slices.ContainsFunc(
			[]string{primary.ID, primary.SecondaryID, volume.TertiaryID},
			func(id string) bool { return id != "" && !slices.Contains(down, id) },
		) {
			return false
		}
	}
	lost := map[string]bool{}
	for _, node := range m.Nodes {
		lost[node.Host] = lost[node.Host] || slices.Contains(down, node.ID) || slices.Contains(m.stale, node.ID)
	}
	return m.worstStripe(slices.Sorted(maps.Keys(lost)), lost, nil) <= m.Cluster.Parity
}

// worstStripe returns the most chunks lost by any stripe that begins with the chosen hosts. A
// stripe has each chunk on another host, and in another failure domain.
func (m *model) worstStripe(hosts []string, lost map[string]bool, chosen []string) (worst int) {
	if len(chosen) == m.Cluster.Data+m.Cluster.Parity {
		return len(slices.DeleteFunc(slices.Clone(chosen), func(host string) bool { return !lost[host] }))
	}
	for i, host := range hosts {
		if len(m.domainOf) == 0 || !slices.ContainsFunc(chosen, func(other string) bool { return m.domainOf[other] == m.domainOf[host] }) {
			worst = max(worst, m.worstStripe(hosts[i+1:], lost, append(slices.Clone(chosen), host)))
		}
	}
	return worst
}

func (m *model) drawOutage(t *rapid.T) []string {
	node := rapid.SampledFrom(m.Nodes).Draw(t, "node")
	whole := rapid.Bool().Draw(t, "whole worker")
	var ids []string
	for _, other := range m.Nodes {
		if other.ID == node.ID || whole && other.Host == node.Host {
			ids = append(ids, other.ID)
		}
	}
	return ids
}

func TestNoSetOfGrantsIsUnsafe(t *testing.T) {
	several := 0
	property.Check(t, func(t *rapid.T) {
		for range 10 {
			m := drawModel(t)
			m.drawTrouble(t)
			var granted []string
			for grants := 0; grants < 8 && rapid.IntRange(0, 9).Draw(t, "go on") > 0; {
				asked := m.drawOutage(t)
				if len(safety.MayStop(m.State, safety.Outage{Nodes: asked, Granted: granted, Resyncing: m.stale})) > 0 {
					continue
				}
				granted, grants = append(granted, asked...), grants+1
				require.True(t, m.survives(granted), "granted %v", granted)
				several += min(grants-1, 1)
			}
		}
	})
	assert.Greater(t, several, 100, "too few cases had several grants at once")
}

func TestASingleSafeOutageIsGranted(t *testing.T) {
	answers := map[bool]int{}
	property.Check(t, func(t *rapid.T) {
		for range 10 {
			m := drawModel(t)
			// With failure domains the backend suspends a cluster in some cases that its data would survive.
			if len(m.domainOf) == 0 || m.Cluster.Parity < 2 {
				m.drawTrouble(t)
			}
			asked := m.drawOutage(t)
			blockers := safety.MayStop(m.State, safety.Outage{Nodes: asked, Resyncing: m.stale})
			require.Equal(t, m.survives(asked), len(blockers) == 0, "asked for %v: %v", asked, blockers)
			answers[len(blockers) == 0]++
		}
	})
	assert.Greater(t, min(answers[true], answers[false]), 100, "the cases are one-sided")
}

func TestNextWave(t *testing.T) {
	each := [][]string{{"a"}, {"b"}, {"c"}, {"d"}}
	domains := storagetest.Cluster(1, 1, "a", "b", "c", "d").Domains("ac", "bd").HoldsMany("a", 1)
	assert.Equal(t, []string{"a"}, safety.NextWave(oneParity().State, each, 4))
	assert.Equal(t, []string{"c"}, safety.NextWave(oneParity().Is("c", storage.NodeSuspended).State, each, 4))
	assert.Equal(t, []string{"a", "b"}, safety.NextWave(twoParities().Edit(rebalancing).State, each, 4))
	assert.Equal(t, []string{"a"}, safety.NextWave(twoParities().State, each, 1))
	assert.Equal(t, []string{"a", "c"}, safety.NextWave(domains.State, each, 4))
}
