package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ballast-storage/ballast/internal/sandbox/backend"
)

// defaultLossSeconds is Linux's ctrl_loss_tmo.
const defaultLossSeconds = "600"

// knownOptions are those that Linux takes. It refuses a connect that has any other.
var knownOptions = []string{
	"nqn", "transport", "traddr", "trsvcid", "hostnqn", "hostid", "host_traddr", "host_iface", "queue_size",
	"nr_io_queues", "nr_write_queues", "nr_poll_queues", "reconnect_delay", "ctrl_loss_tmo", "fast_io_fail_tmo",
	"keep_alive_tmo", "duplicate_connect", "disable_sqflow", "hdr_digest", "data_digest", "tos", "discovery",
	"dhchap_secret", "dhchap_ctrl_secret", "tls", "tls_key", "keyring",
}

// parseConnect reads a line written to nvme-fabrics. Its errors quote no value, which might be a secret.
func parseConnect(line string) (controller, error) {
	options := map[string]string{}
	for option := range strings.SplitSeq(line, ",") {
		name, value, _ := strings.Cut(option, "=")
		if !slices.Contains(knownOptions, name) {
			return controller{}, fmt.Errorf("connect: unknown option %q", name)
		}
		options[name] = value
	}
	port, err := strconv.Atoi(options["trsvcid"])
	if err != nil || options["nqn"] == "" || options["transport"] == "" || options["traddr"] == "" {
		return controller{}, errors.New("connect: nqn, transport, traddr and a numeric trsvcid are required")
	}
	lossSeconds, err := strconv.Atoi(cmp.Or(options["ctrl_loss_tmo"], defaultLossSeconds))
	if err != nil {
		return controller{}, errors.New("connect: ctrl_loss_tmo must be a number")
	}
	const anonymous = "00000000-0000-4000-8000-000000000000"
	return controller{
		subsystem:   subsystem{nqn: options["nqn"], namespaceID: "1"},
		path:        backend.Path{IP: options["traddr"], Port: port},
		transport:   options["transport"],
		lossTimeout: time.Duration(lossSeconds) * time.Second,
		identity: Identity{
			NQN: cmp.Or(options["hostnqn"], "nqn.2014-08.org.nvmexpress:uuid:"+anonymous),
			ID:  cmp.Or(options["hostid"], anonymous),
		},
	}, nil
}
