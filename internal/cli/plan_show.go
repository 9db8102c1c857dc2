package cli

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
	"github.com/ballast-storage/ballast/internal/prose"
)

func showPlans(to *screen.Screen, report planReport, wide bool) {
	for i, plan := range report.Plans {
		if i > 0 {
			to.Blank()
		}
		verdict := screen.Good.Of("Can go ahead:")
		if plan.Verdict != v1alpha1.VerdictGo {
			verdict = screen.Bad.Of("Blocked:")
		}
		to.Line(verdict, screen.Bold.Of(plan.Subject), screen.Dim.Sprintf("(%s/%s)", plan.Namespace, plan.Cluster))
		showFindings(to, plan)
		showDestinations(to, plan.Plan, wide)
		if len(plan.Room) > 0 {
			to.Heading("Room afterwards")
			to.Table(roomTable(to, plan.Room, wide))
		}
		if len(plan.Waves) > 0 {
			showWaves(to, plan.Plan)
			showEstimate(to, plan)
		}
	}
}

func showFindings(to *screen.Screen, plan clusterPlan) {
	for _, note := range plan.Notes {
		to.Item(margin(2), plain(note))
	}
	if len(plan.Blockers) > 0 {
		to.Heading("Blockers")
	}
	for _, blocker := range plan.Blockers {
		text := []screen.Text{plain(blocker.Message)}
		if held := prose.List(blocker.Holds); held != "" &&
			(!strings.HasSuffix(plan.Subject, " "+held) || strings.Contains(plan.Subject, ",")) {
			text = slices.Insert(text, 0, screen.Bold.Sprintf("%s:", held))
		}
		to.Item(bullet(2, screen.Bad), text...)
	}
	if len(plan.Warnings) > 0 {
		to.Heading("Warnings")
	}
	for _, warning := range plan.Warnings {
		to.Item(bullet(2, screen.Warn), plain(warning))
	}
}

func showDestinations(to *screen.Screen, plan *v1alpha1.Plan, wide bool) {
	if len(plan.Volumes) == 0 {
		return
	}
	table := &screen.Table{Indent: 2, Wide: wide, Columns: []screen.Column{
		{Title: "PVC"}, {Title: "SIZE"}, {Title: "FROM", Hosts: true}, {Title: "WOULD"}, {Title: "TO", Hosts: true},
	}}
	fates := map[v1alpha1.Fate]screen.Text{
		v1alpha1.FateMove:     plain("move"),
		v1alpha1.FateFailOver: plain("fail over"),
		v1alpha1.FateDelete:   screen.Dim.Of("be deleted"),
		v1alpha1.FateStuck:    screen.Bad.Of("be stuck"),
		v1alpha1.FateCutOff:   screen.Bad.Of("be cut off"),
	}
	for _, v := range plan.Volumes {
		table.Add(plain(v.Name), plain(size(v.SizeBytes)), plain(v.From), fates[v.Fate], plain(v.To))
	}
	to.Heading("Volumes")
	to.Table(table)
	if plan.OmittedVolumes > 0 {
		to.Item(margin(2), screen.Dim.Sprintf("%s", prose.AndMore(plan.OmittedVolumes)))
	}
}

func roomTable(to *screen.Screen, nodes []v1alpha1.NodeFacts, wide bool) *screen.Table {
	table := &screen.Table{Indent: 2, Wide: wide, Columns: []screen.Column{
		{
			Title: "NODE",
			Hosts: true,
		},
		{Title: "CAPACITY"},
		{Title: "FREE"},
		{Title: "VOLUMES"},
		{Title: "FREE-SLOTS"},
		{Title: "UUID", Wide: true},
	}}
	for _, node := range nodes {
		table.Add(plain(node.Name), capacityBar(to, node), plain(size(node.TotalBytes-node.UsedBytes)),
			plain(strconv.Itoa(node.Volumes)), plain(strconv.Itoa(node.FreeSlots)), plain(node.UUID))
	}
	return table
}

func showWaves(to *screen.Screen, plan *v1alpha1.Plan) {
	if plan.Verdict == v1alpha1.VerdictGo {
		to.Heading("Waves")
	} else {
		to.Heading("Waves, once nothing blocks")
	}
	digits := len(strconv.Itoa(len(plan.Waves)))
	for i, wave := range plan.Waves {
		to.Item(screen.Dim.Sprintf("  %*d  ", digits, i+1), plain(strings.Join(wave.Workers, ", ")))
	}
}

func showEstimate(to *screen.Screen, plan clusterPlan) {
	say := func(style screen.Style, format string, args ...any) {
		to.Item(margin(2), style.Sprintf(format, args...))
	}
	to.Heading("Time")
	e, limit := plan.Estimate, plan.DeadlineSeconds
	switch {
	case e == nil:
		say(screen.Plain, "No estimate yet: no node of this cluster has been drained or restarted.")
	case plan.Subject == engineUpgrade:
		say(screen.Plain, "About %s: %s of %s, the median of %s.", seconds(e.TotalSeconds), count(len(plan.Waves), "wave"),
			seconds(e.WaveSeconds), count(e.Samples, "past restart"))
	case e.FromDrains:
		say(screen.Plain, "About %s: %s of %s, the median of %s.", seconds(e.TotalSeconds), count(len(plan.Waves), "wave"),
			seconds(e.WaveSeconds), count(e.Samples, "past drain"))
	default:
		say(screen.Plain, "About %s plus the workers' reboots: %s of %s, the median of %s.",
			seconds(e.TotalSeconds), count(len(plan.Waves), "wave"), seconds(e.WaveSeconds), count(e.Samples, "past restart"))
	}
	switch {
	case plan.Subject == engineUpgrade: // No platform waits for it.
	case limit == nil:
		say(screen.Dim, "Set spec.drainDeadlineSeconds to compare this with the platform's deadline.")
	case e == nil:
		say(screen.Plain, "The platform waits %s for each drain.", seconds(int64(*limit)))
	case e.LongestSeconds > int64(*limit):
		say(screen.Bad, "The platform waits %s for each drain, and a wave has taken up to %s: too short.", seconds(int64(*limit)),
			seconds(e.LongestSeconds))
	default:
		say(screen.Good, "The platform waits %s for each drain, and a wave has taken up to %s: enough, if it asks for one wave at a time.",
			seconds(int64(*limit)), seconds(e.LongestSeconds))
	}
}
