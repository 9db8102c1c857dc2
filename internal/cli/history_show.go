package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/screen"
)

const historyTime = "2006-01-02 15:04:05"

// showHistory writes a table, or each entry in full.
func showHistory(out *screen.Screen, entries []v1alpha1.HistoryEntry, full bool) {
	if len(entries) == 0 {
		out.Printf("The history has no such entries.")
		return
	}
	if full {
		for i := range entries {
			showEntry(out, &entries[i])
		}
		return
	}
	table := &screen.Table{Columns: []screen.Column{
		{Title: "STARTED", Whole: true}, {Title: "WHAT"}, {Title: "ASKED BY"}, {Title: "TOOK"}, {Title: "OUTCOME"}, {Title: "REQUEST"},
		{Title: "LONGEST WAIT", Optional: true},
	}}
	for i := range entries {
		e := &entries[i]
		var longest string
		if len(e.Waits) > 0 {
			longest = describeWait(slices.MaxFunc(e.Waits, func(a, b v1alpha1.HistoryWait) int { return cmp.Compare(waited(a), waited(b)) }))
		}
		table.Add(plain(e.StartedAt.Local().Format(historyTime)), plain(e.What), plain(e.Requester), plain(took(e)), outcomeOf(e),
			plain(e.Kind+"/"+e.Name), plain(longest))
	}
	out.Table(table)
}

func showEntry(out *screen.Screen, e *v1alpha1.HistoryEntry) {
	out.Line(screen.Dim.Of(e.StartedAt.Local().Format(historyTime)), screen.Bold.Of(e.What))
	out.Item(margin(2), screen.Plain.Sprintf("%s/%s, asked by %s", e.Kind, e.Name, e.Requester))
	for _, wait := range e.Waits {
		out.Item(bullet(2, screen.Dim), plain(describeWait(wait)))
	}
	out.Item(margin(2), outcomeOf(e), screen.Plain.Sprintf("(%s)", took(e)), plain(e.Message))
	out.Blank()
}

func waited(wait v1alpha1.HistoryWait) int64 {
	if wait.Seconds == nil {
		return int64(max(time.Since(wait.StartedAt.Time), 0).Seconds())
	}
	return *wait.Seconds
}

func describeWait(wait v1alpha1.HistoryWait) string {
	text := seconds(waited(wait))
	if wait.Step != "" {
		text += " " + wait.Step
	}
	if wait.Reason != "" {
		text += ": " + wait.Reason
	}
	return text
}

func took(e *v1alpha1.HistoryEntry) string {
	if e.EndedAt == nil {
		return age(e.StartedAt.Time)
	}
	return seconds(max(e.EndedAt.Unix()-e.StartedAt.Unix(), 0))
}

func outcomeOf(e *v1alpha1.HistoryEntry) screen.Text {
	switch e.Outcome {
	case "":
		return plain("Running")
	case v1alpha1.OutcomeSucceeded:
		return screen.Good.Of(e.Outcome)
	case v1alpha1.OutcomeFailed:
		return screen.Bad.Of(e.Outcome)
	}
	return screen.Warn.Of(e.Outcome)
}
