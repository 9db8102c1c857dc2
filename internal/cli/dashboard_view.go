package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// rowsShown bounds each list, so that the page is as small for 10,000 volumes as for 100.
const rowsShown = 25

// dashboardReadings is all that the page is made from. The values are shared, so nothing may change them.
type dashboardReadings struct {
	Status  reading[statusReport]
	History reading[[]v1alpha1.HistoryEntry]
	Devices reading[deviceList]
	Volumes reading[[]v1alpha1.VolumeFacts]
	Chains  reading[[]v1alpha1.BackupChain]
}

// dashboardView is what the template shows.
type dashboardView struct {
	dashboardReadings
	// Find narrows the volumes, the backups and the history.
	Find     string
	Clusters []clusterView
	// VolumeRows and BackupRows have those in trouble first.
	VolumeRows  rows[v1alpha1.VolumeFacts]
	BackupRows  rows[backupRow]
	HistoryRows rows[v1alpha1.HistoryEntry]
}

type clusterView struct {
	clusterStatus
	Zones   []zoneView
	Trouble rows[finding]
	// Work is the operations, and then the migrations.
	Work rows[activity]
}

// CanLoseText says how many more hosts may go down, in the words of the status command.
func (c clusterView) CanLoseText() screen.Text { return canLose(c.CanLose) }

type zoneView struct {
	Name    string
	Workers []workerView
}

type workerView struct {
	Name  string
	Nodes []nodeView
}

type nodeView struct {
	v1alpha1.NodeFacts
	Disks []v1alpha1.DeviceFacts
}

type backupRow struct {
	PVC, Policy string
	Points      int32
	// LastGood and LastVerified are zero for never.
	LastGood, LastVerified time.Time
	Problem                string
}

// rows is one page of a list.
type rows[T any] struct {
	Shown []T
	// From and To count from 1. Previous and Next are page numbers, or zero.
	From, To, Total, Previous, Next int
}

// pageOf returns the page with that number, or the nearest that there is.
func pageOf[T any](all []T, number int) rows[T] {
	last := max((len(all)+rowsShown-1)/rowsShown, 1)
	number = min(max(number, 1), last)
	from, to := (number-1)*rowsShown, min(number*rowsShown, len(all))
	page := rows[T]{Shown: all[from:to], From: from + 1, To: to, Total: len(all), Previous: number - 1}
	if number < last {
		page.Next = number + 1
	}
	return page
}

// matching returns a new list of the items whose text contains what a person has typed, in any case.
func matching[T any](items []T, find string, text func(T) []string) (matches []T) {
	find = strings.ToLower(strings.TrimSpace(find))
	for _, item := range items {
		if slices.ContainsFunc(text(item), func(s string) bool { return strings.Contains(strings.ToLower(s), find) }) {
			matches = append(matches, item)
		}
	}
	return matches
}

func (r dashboardReadings) view(find string, volumePage int) dashboardView {
	view := dashboardView{dashboardReadings: r, Find: find}
	report := statusReport{Clusters: slices.Clone(r.Status.Value.Clusters)}
	if r.Status.Err != nil {
		report.forget(r.Status.Err)
	}
	disks := map[string][]v1alpha1.DeviceFacts{}
	for _, disk := range r.Devices.Value.Devices {
		if disk.Status != string(storage.DeviceMigrated) && r.Devices.Err == nil {
			disks[disk.NodeUUID] = append(disks[disk.NodeUUID], disk.DeviceFacts)
		}
	}
	for _, cluster := range report.Clusters {
		view.Clusters = append(view.Clusters, clusterView{
			clusterStatus: cluster, Zones: byZone(cluster.Nodes, disks), Trouble: pageOf(cluster.trouble(), 1),
			Work: pageOf(slices.Concat(cluster.Operations, cluster.Moves), 1),
		})
	}

	volumes := matching(
		r.Volumes.Value,
		find,
		func(v v1alpha1.VolumeFacts) []string { return []string{v.PVC, v.Name, v.Node, v.Pool, v.UUID} },
	)
	slices.SortFunc(volumes, func(a, b v1alpha1.VolumeFacts) int {
		return cmp.Or(rank(a.Paths == 0)-rank(b.Paths == 0), rank(a.Paths < a.MaxPaths)-rank(b.Paths < b.MaxPaths), rank(a.Moving)-rank(b.Moving),
			rank(a.PVC != "")-rank(b.PVC != ""), prose.CompareNames(cmp.Or(a.PVC, a.Name), cmp.Or(b.PVC, b.Name)))
	})
	view.VolumeRows = pageOf(volumes, volumePage)

	backups := matching(backupRows(r.Chains.Value), find, func(b backupRow) []string { return []string{b.PVC, b.Policy} })
	slices.SortFunc(backups, func(a, b backupRow) int {
		return cmp.Or(rank(a.Problem != "")-rank(b.Problem != ""), prose.CompareNames(a.PVC, b.PVC))
	})
	view.BackupRows = pageOf(backups, 1)
	view.HistoryRows = pageOf(matching(r.History.Value, find, func(e v1alpha1.HistoryEntry) []string {
		return slices.Concat([]string{e.What, e.Name, e.Requester, e.Outcome}, e.Workers, e.PVCs)
	}), 1)
	return view
}

// byZone groups the nodes by zone and worker. Nodes without a zone go by their failure domain.
func byZone(nodes []v1alpha1.NodeFacts, disks map[string][]v1alpha1.DeviceFacts) (zones []zoneView) {
	zoneOf := func(node v1alpha1.NodeFacts) string {
		if node.Zone == "" && node.Domain != nil {
			return fmt.Sprint("failure domain ", *node.Domain)
		}
		return node.Zone
	}
	for _, node := range slices.SortedStableFunc(slices.Values(nodes), func(a, b v1alpha1.NodeFacts) int {
		return cmp.Or(prose.CompareNames(zoneOf(a), zoneOf(b)), prose.CompareNames(a.Worker, b.Worker))
	}) {
		if len(zones) == 0 || zones[len(zones)-1].Name != zoneOf(node) {
			zones = append(zones, zoneView{Name: zoneOf(node)})
		}
		zone := &zones[len(zones)-1]
		if len(zone.Workers) == 0 || zone.Workers[len(zone.Workers)-1].Name != node.Worker {
			zone.Workers = append(zone.Workers, workerView{Name: node.Worker})
		}
		worker := &zone.Workers[len(zone.Workers)-1]
		worker.Nodes = append(worker.Nodes, nodeView{node, disks[node.UUID]})
	}
	return zones
}

func backupRows(chains []v1alpha1.BackupChain) []backupRow {
	all := make([]backupRow, len(chains))
	for i := range chains {
		chain, row := &chains[i].Status, &all[i]
		row.PVC, row.Policy, row.Points = chain.PVCNamespace+"/"+chain.PVCName, chain.Policy, chain.RestorePoints
		if chain.PVCName == "" {
			row.PVC = "(" + chains[i].Name + ")"
		}
		row.LastGood, _ = time.Parse(time.RFC3339, chain.LastGoodBackup) // It may be the word "never".
		row.LastVerified, _ = time.Parse(time.RFC3339, chain.LastVerifiedBackup)
		if len(fitness.Chain(&chains[i])) > 0 {
			row.Problem = status.Ready(&chains[i]).Message
		}
	}
	return all
}
