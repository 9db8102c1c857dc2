package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ballast-storage/ballast/internal/agent/canary"
	"github.com/ballast-storage/ballast/internal/cli/screen"
)

// drillReport is the output of drill -o json.
type drillReport struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Passed    bool   `json:"passed"`
	// Failures begin with the one that ended the drill.
	Failures []string `json:"failures,omitempty"`
	// Findings are those of the latest check.
	Findings []finding `json:"findings,omitempty"`
	// Workers are those that went down and came back.
	Workers             []drilledWorker `json:"workers"`
	Writes              int64           `json:"writes"`
	IOErrors            int             `json:"ioErrors"`
	LongestStallSeconds float64         `json:"longestStallSeconds"`
	WrittenChecksum     string          `json:"writtenChecksum,omitempty"`
	// ReadChecksum is absent if the drill ended before it could read back.
	ReadChecksum string `json:"readChecksum,omitempty"`
}

type drilledWorker struct {
	Name            string  `json:"name"`
	StopSeconds     float64 `json:"stopSeconds"`
	WritesWhileDown int64   `json:"writesWhileDown"`
	RecoverySeconds float64 `json:"recoverySeconds"`
}

// drillEvidence is all that a drill's verdict rests on.
type drillEvidence struct {
	planned  int
	workers  []drilledWorker
	written  canary.Progress
	read     *canary.Reading
	maxStall time.Duration
}

func (d *drill) evidence() drillEvidence {
	return drillEvidence{len(d.workers), d.report.Workers, d.canary.latest(), d.canary.reading, d.maxStall}
}

// writerFaults says what has gone wrong with the writes so far.
func writerFaults(written canary.Progress, maxStall time.Duration) (faults []string) {
	if written.Errors > 0 {
		faults = append(faults, "the canary met an I/O error: "+written.FirstError)
	}
	if written.LongestStall > maxStall {
		faults = append(faults, fmt.Sprintf("the canary stalled for longer than --max-stall, which is %s", maxStall))
	}
	return faults
}

// faults is empty only if the canary wrote while each worker was down, without an error or a stall, and all of it was read back.
func (e drillEvidence) faults() []string {
	faults := writerFaults(e.written, e.maxStall)
	if len(e.workers) < e.planned {
		faults = append(faults, fmt.Sprintf("only %d of %s went down and came back", len(e.workers), count(e.planned, "worker")))
	}
	for _, worker := range e.workers {
		if worker.WritesWhileDown <= 0 {
			faults = append(faults, "the canary wrote nothing while "+worker.Name+" was down")
		}
	}
	switch read := e.read; {
	case e.written.Writes == 0:
		faults = append(faults, "the canary wrote nothing")
	case read == nil:
		faults = append(faults, "the canary's writes were not read back")
	case read.Wrong > 0:
		faults = append(faults, fmt.Sprintf("the volume lost %d of %d acknowledged writes, from block %d on",
			read.Wrong, e.written.Writes, read.FirstWrong))
	case read.Error != "":
		faults = append(faults, "the canary's writes could not be read back: "+read.Error)
	case read.Blocks != e.written.Writes || read.Checksum != e.written.Checksum:
		faults = append(faults, "what was read back is not what was written")
	}
	return faults
}

// conclude gives the verdict, from the evidence and from the errors that the drill met.
func (r *drillReport) conclude(e drillEvidence, errs ...error) {
	r.Failures = nil
	for _, err := range errs {
		if err != nil {
			r.Failures = append(r.Failures, err.Error())
		}
	}
	for _, fault := range e.faults() {
		if !slices.Contains(r.Failures, fault) {
			r.Failures = append(r.Failures, fault)
		}
	}
	r.Passed = len(r.Failures) == 0
	r.Writes, r.IOErrors, r.WrittenChecksum = e.written.Writes, e.written.Errors, e.written.Checksum
	r.LongestStallSeconds = e.written.LongestStall.Round(time.Millisecond).Seconds()
	if e.read != nil {
		r.ReadChecksum = e.read.Checksum
	}
}

func (r *drillReport) show(to *screen.Screen) {
	if len(r.Workers) > 0 {
		table := &screen.Table{Columns: []screen.Column{
			{Title: "WORKER", Hosts: true}, {Title: "STOPPED-IN"}, {Title: "WRITES-WHILE-DOWN"}, {Title: "IN-SYNC-IN"},
		}}
		for _, w := range r.Workers {
			table.Add(plain(w.Name), plain(seconds(int64(w.StopSeconds))), plain(strconv.FormatInt(w.WritesWhileDown, 10)),
				plain(seconds(int64(w.RecoverySeconds))))
		}
		to.Blank()
		to.Table(table)
	}
	to.Blank()
	to.Printf("%s, %s, longest stall %.3fs", count(int(r.Writes), "write"), count(r.IOErrors, "I/O error"), r.LongestStallSeconds)
	to.Item(plain("SHA-256 written:   "), plain(cmp.Or(r.WrittenChecksum, "none")))
	to.Item(plain("SHA-256 read back: "), plain(cmp.Or(r.ReadChecksum, "none")))
	if r.Passed {
		to.Line(screen.Good.Of("Passed:"), plain("the canary wrote throughout, and everything was read back"))
		return
	}
	to.Line(screen.Bad.Of("Failed:"))
	for _, failure := range r.Failures {
		to.Item(bullet(2, screen.Bad), plain(failure))
	}
}
