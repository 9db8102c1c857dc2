package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/policy/safety"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	barWidth           = 10
	maxShownMigrations = 10
	maxShownFindings   = 8
	// nearlyFull is the percentage from which a capacity bar warns.
	nearlyFull = 80
)

func showCluster(to *screen.Screen, c clusterStatus, wide bool) {
	health := screen.Good.Of(c.Status)
	if c.Status != string(storage.ClusterActive) {
		health = screen.Bad.Of(c.Status)
	}
	if c.Rebalancing {
		health.Value += ", rebalancing"
	}
	to.Line(screen.Bold.Sprintf("%s/%s", c.Namespace, c.Name), plain("is"), health,
		screen.Plain.Sprintf("(%s, %s, %s)", cmp.Or(c.Scheme, "no scheme"), count(len(c.Nodes), "node"), count(c.Volumes, "volume")))
	if c.Stale != "" {
		to.Line(screen.Warn.Of("This is the last known state, and may be out of date:"), plain(c.Stale))
	} else {
		to.Line(canLose(c.CanLose))
	}
	if c.Exposed.Count > 0 {
		to.Line(screen.Warn.Of("These volumes can lose fewer:"), plain(listed(c.Exposed)))
	}
	for _, node := range c.Nodes {
		// The operator's findings name the disks.
		if node.FailedDevices > 0 && c.judgement == nil {
			to.Item(
				screen.Bad.Of("! "),
				screen.Plain.Sprintf("%s has %s; see `kubectl ballast devices`", node.Name, count(node.FailedDevices, "failed disk")),
			)
		}
	}
	if c.Outdated.Count > 0 {
		to.Line(screen.Warn.Of("These nodes do not run their spdkImage yet:"), plain(listed(c.Outdated)))
	}
	showTrouble(to, c, wide)
	if len(c.Nodes) > 0 {
		to.Blank()
		to.Table(nodeTable(to, c.Nodes, wide))
	}

	showBudget(to, c)
	showActivities(to, "Operations", c.Operations, len(c.Operations))
	if wide {
		showActivities(to, "Moves", c.Moves, len(c.Moves))
	} else {
		showActivities(to, "Moves", c.Moves, maxShownMigrations)
	}
	if c.OverdueBackups.Count > 0 {
		to.Heading("Overdue backups")
		to.Item(margin(2), screen.Bad.Of(listed(c.OverdueBackups)))
	}
}

func canLose(hosts *int) screen.Text {
	switch {
	case hosts == nil:
		return screen.Warn.Of("The backend does not report the cluster's state, as during a node removal.")
	case *hosts == 0:
		return screen.Bad.Sprintf("It can lose %s.", safety.MoreHosts(0))
	}
	return screen.Good.Sprintf("It can lose %s.", safety.MoreHosts(*hosts))
}

// trouble returns the findings that have no place of their own on a screen, as the reason for a stale view and the work under way have.
func (c *clusterStatus) trouble() []finding {
	underWay := c.underWay()
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f finding) bool { return f.Cause == c.Stale || slices.Contains(underWay, f) })
}

func showTrouble(to *screen.Screen, c clusterStatus, wide bool) {
	findings := c.trouble()
	for i, f := range findings {
		if i == maxShownFindings && !wide {
			to.Item(margin(2), screen.Dim.Sprintf("%s; `kubectl ballast check` shows all", prose.AndMore(len(findings)-i)))
			return
		}
		to.Item(severityStyle(f).Of("! "), plain(f.Cause))
		to.Item(margin(2), screen.Dim.Sprintf("Remedy: %s", f.Remedy))
	}
}

func severityStyle(f finding) screen.Style {
	if f.Severity == v1alpha1.SeverityWarning {
		return screen.Warn
	}
	return screen.Bad
}

func nodeTable(to *screen.Screen, nodes []v1alpha1.NodeFacts, wide bool) *screen.Table {
	table := &screen.Table{Wide: wide, Columns: []screen.Column{
		{Title: "DOMAIN", Optional: true},
		{Title: "ZONE", Optional: true},
		{Title: "WORKER", Hosts: true},
		{Title: "NODE"},
		{Title: "STATUS"},
		{
			Title:    "CAPACITY",
			Optional: true,
		},
		{Title: "VOLUMES"},
		{Title: "USED", Wide: true},
		{Title: "SIZE", Wide: true},
		{Title: "FREE-SLOTS", Wide: true},
	}}
	for _, node := range nodes {
		var domain, used, total, slots string
		if node.Domain != nil {
			domain = strconv.Itoa(*node.Domain)
		}
		if node.TotalBytes > 0 {
			used, total, slots = size(node.UsedBytes), size(node.TotalBytes), strconv.Itoa(node.FreeSlots)
		}
		id := screen.Plain.Sprintf("%.8s", node.UUID)
		if wide {
			id = plain(node.UUID)
		}
		table.Add(plain(domain), plain(node.Zone), plain(node.Worker), id, nodeState(node), capacityBar(to, node),
			plain(strconv.Itoa(node.Volumes)), plain(used), plain(total), plain(slots))
	}
	return table
}

func nodeState(node v1alpha1.NodeFacts) screen.Text {
	switch status := storage.NodeStatus(node.Status); {
	case status == storage.NodeOnline && node.Resyncing:
		return screen.Warn.Of("resyncing")
	case status == storage.NodeOnline && !node.Healthy:
		return screen.Warn.Of("unhealthy")
	case status == storage.NodeOnline:
		return screen.Good.Of(node.Status)
	case status == storage.NodeSuspended || status == storage.NodeInCreation:
		return screen.Warn.Of(node.Status)
	}
	return screen.Bad.Of(node.Status)
}

func percentUsed(node v1alpha1.NodeFacts) int64 {
	return int64(float64(node.UsedBytes)/float64(max(node.TotalBytes, 1))*100 + 0.5)
}

func capacityBar(to *screen.Screen, node v1alpha1.NodeFacts) screen.Text {
	if node.TotalBytes == 0 {
		return screen.Text{}
	}
	percent, style := percentUsed(node), screen.Plain
	if percent >= nearlyFull {
		style = screen.Bad
	}
	return style.Sprintf("%s %3d%%", to.Bar(float64(percent)/100, barWidth), percent)
}

func showBudget(to *screen.Screen, c clusterStatus) {
	var charged []string
	for _, node := range c.Nodes {
		held := slices.ContainsFunc(c.Budget, func(entry claimant) bool { return entry.Holds && slices.Contains(entry.Nodes, node.Name) })
		if serving := (storage.Node{Status: storage.NodeStatus(node.Status), Healthy: node.Healthy}).Serving(); !held &&
			(node.Resyncing || !serving) {
			charged = append(charged, node.Name)
		}
	}
	if len(c.Budget)+len(charged) == 0 {
		to.Blank()
		to.Line(screen.Dim.Of("Nobody holds the safety budget or waits for it."))
		return
	}
	to.Heading("Safety budget")
	if len(charged) > 0 {
		to.Item(screen.Warn.Of("  spent  "), screen.Plain.Sprintf("on %s, down or not yet in sync", prose.List(charged)))
	}
	for _, entry := range c.Budget {
		lead, text := screen.Warn.Of("  waits  "), "the drain of "+strings.TrimPrefix(entry.Holder, "Node/")
		if entry.Holds {
			lead = screen.Good.Of("  holds  ")
		}
		if !strings.HasPrefix(entry.Holder, "Node/") {
			text = entry.Holder + ", to " + strings.ToLower(strings.TrimSuffix(string(entry.Intent), "Cluster")) + " " + prose.List(entry.Nodes)
		}
		if entry.Overridden {
			text += ", by an override"
		}
		to.Item(lead, plain(text), screen.Dim.Sprintf("(%s)", age(entry.Since.Time)))
	}
}

func showActivities(to *screen.Screen, title string, activities []activity, limit int) {
	if len(activities) == 0 {
		return
	}
	to.Heading(title)
	var told []string
	for _, a := range activities[:min(len(activities), limit)] {
		stage := screen.Plain.Sprintf("%s %s", to.Bar(a.share, barWidth), a.Stage)
		if a.Kind == "Node" {
			stage = plain(a.Stage)
		}
		to.Item(margin(2), screen.Bold.Of(a.Name), screen.Plain.Sprintf("(%s, %s)", a.What, age(a.Since.Time)))
		to.Item(margin(4), screen.Plain.Sprintf("%s: %s", stage.Value, a.Message))
		// A hundred drains can wait for the same thing.
		if len(a.Blockers) > 0 && slices.Equal(a.Blockers, told) {
			to.Item(bullet(4, screen.Warn), screen.Dim.Of("the same as above"))
			continue
		}
		for _, blocker := range a.Blockers {
			to.Item(bullet(4, screen.Warn), plain(blocker))
		}
		told = a.Blockers
	}
	if more := len(activities) - limit; more > 0 {
		to.Item(margin(2), screen.Dim.Sprintf("%s; -o wide shows all", prose.AndMore(more)))
	}
}
