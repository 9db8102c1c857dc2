package paths

import (
	"fmt"
	"math"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var nqnPattern = regexp.MustCompile(`^nqn\.[A-Za-z0-9._:-]{1,219}$`)

// connection is one target path. A tuning value of zero leaves the kernel's default.
type connection struct {
	NQN            string     `json:"nqn"`
	IP             netip.Addr `json:"ip"`
	Port           int        `json:"port"`
	Transport      string     `json:"transport"`
	NrIOQueues     int        `json:"nrIoQueues"`
	ReconnectDelay int        `json:"reconnectDelay"`
	CtrlLossTmo    int        `json:"ctrlLossTmo"`
	FastIOFailTmo  int        `json:"fastIOFailTmo"`
	KeepAliveTmo   int        `json:"keepAliveTmo"`
}

func (c connection) String() string {
	return netip.AddrPortFrom(c.IP, uint16(c.Port)).String() //nolint:gosec // check bounds the port.
}

func (c connection) transport() string { return strings.ToLower(c.Transport) }

// check refuses whatever could add an option of its own to the kernel's connect string.
func (c connection) check(nqn string) error {
	switch {
	case !nqnPattern.MatchString(c.NQN):
		return fmt.Errorf("nqn is %q: give an NQN without spaces, commas or equals signs", c.NQN)
	case c.NQN != nqn:
		return fmt.Errorf("nqn is %q: it must be the subsystem's, %s", c.NQN, nqn)
	case !c.IP.IsValid() || c.IP.Zone() != "":
		return fmt.Errorf("ip is %q: give a plain IPv4 or IPv6 address", c.IP)
	case c.Port < 1 || c.Port > math.MaxUint16:
		return fmt.Errorf("port is %d: give 1 to 65535", c.Port)
	case c.transport() != "tcp" && c.transport() != "rdma":
		return fmt.Errorf("transport is %q: give tcp or rdma", c.Transport)
	}
	return nil
}

// leadsTo reports whether ctrl is this path.
func (c connection) leadsTo(ctrl controller) bool {
	ip, err := netip.ParseAddr(ctrl.address["traddr"])
	return err == nil && ip == c.IP &&
		ctrl.address["trsvcid"] == strconv.Itoa(c.Port) && ctrl.transport == c.transport()
}

// options builds the kernel's connect string. It holds secrets.
func (c connection) options(as identity) string {
	options := []string{
		"nqn=" + c.NQN, "transport=" + c.transport(), "traddr=" + c.IP.String(), "trsvcid=" + strconv.Itoa(c.Port),
	}
	for _, tuning := range []struct {
		name  string
		value int
	}{
		{"nr_io_queues", c.NrIOQueues},
		{"reconnect_delay", c.ReconnectDelay},
		{"ctrl_loss_tmo", c.CtrlLossTmo},
		{"fast_io_fail_tmo", c.FastIOFailTmo},
		{"keep_alive_tmo", c.KeepAliveTmo},
	} {
		if tuning.value != 0 {
			options = append(options, tuning.name+"="+strconv.Itoa(tuning.value))
		}
	}
	return strings.Join(append(options, as...), ",")
}
