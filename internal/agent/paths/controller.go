package paths

import "slices"

// controller is the kernel's end of one path to a subsystem.
type controller struct {
	name      string
	state     string
	transport string
	address   map[string]string
	// anaStates has one entry for each namespace that the path shows.
	anaStates []string
}

// identity is the connect options that say who this host is. It holds secrets.
type identity []string

func (c controller) live() bool { return c.state == "live" }

func (c controller) empty() bool { return len(c.anaStates) == 0 }

func (c controller) showsLessThan(other controller) bool {
	return len(c.anaStates) < len(other.anaStates)
}

// accessible reports whether the path may carry I/O. It uses the last ANA state, which the kernel keeps while it
// reconnects.
func (c controller) accessible() bool {
	return slices.Contains(c.anaStates, "optimized") || slices.Contains(c.anaStates, "non-optimized")
}

// unsettled returns an ANA state that neither serves nor stands by, or "". The kernel shows
// "invalid state" for a namespace whose state it has yet to read, which may turn out accessible.
func (c controller) unsettled() string {
	for _, state := range c.anaStates {
		if state != "optimized" && state != "non-optimized" && state != "inaccessible" {
			return state
		}
	}
	return ""
}

func (c controller) serving() bool { return c.live() && c.accessible() }
