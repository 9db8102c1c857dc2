package retention

import "fmt"

// Run is a backup that is yet to be made.
type Run struct {
	Name, Volume string
	Started      bool
	// Refused is set while the backend turns it down, so that one dead node cannot starve the rest.
	Refused bool
	// InSet is set for a backup whose snapshot is taken with others. The limit applies only to its upload.
	InSet bool
}

// Queued returns what a run waits for, or "" if it may start. runs are in order of arrival. A
// volume has one at a time, since a request also backs up the volume's older snapshots.
func Queued(name string, runs []Run, limit int) string {
	busy, running := map[string]string{}, 0
	for _, run := range runs {
		if run.Started {
			busy[run.Volume] = run.Name
			if !run.Refused {
				running++
			}
		}
	}
	for _, run := range runs {
		wait := ""
		switch {
		case run.Started:
		case busy[run.Volume] != "":
			wait = "waiting for an earlier backup of the same volume, " + busy[run.Volume]
		case running >= limit && !run.InSet:
			wait = NoTurn(limit)
		default:
			busy[run.Volume] = run.Name
			if !run.Refused {
				running++
			}
		}
		if run.Name == name {
			return wait
		}
	}
	return "waiting for a turn"
}

// NoTurn describes the wait of a backup that the limit holds back.
func NoTurn(limit int) string {
	return fmt.Sprintf("waiting for a turn: a cluster makes %d backups at a time (--max-concurrent-backups)", limit)
}
