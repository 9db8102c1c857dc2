package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

const (
	defaultImage = "simplyblock/spdk:sandbox"
	// An image whose tag begins so cannot be pulled, or starts an SPDK that crashes.
	missingTag = ":missing"
	brokenTag  = ":broken"
)

// engine is the images of an SPDK pod. An empty one stands for the node's stored image.
type engine struct{ image, proxyImage string }

func engineOf(pod SPDKPod) engine { return engine{pod.Image, pod.ProxyImage} }

func hasTag(pod SPDKPod, tag string) bool {
	return strings.Contains(pod.Image, tag) || strings.Contains(pod.ProxyImage, tag)
}

// Command runs sbctl, the control plane's command line, of which the sandbox has the listing of nodes and the restart of a node or
// its journal. Like the real one, it returns only once the restart has ended.
func (b *Backend) Command(ctx context.Context, args []string) error {
	flags := pflag.NewFlagSet("sbctl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	var params restartParams
	developer, clusterID := flags.Bool("dev", false, ""), flags.String("cluster-id", "", "")
	flags.StringVar(&params.engine.image, "spdk-image", "", "")
	flags.StringVar(&params.engine.proxyImage, "spdk-proxy-image", "", "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	outcome := make(chan error, 1)
	b.locked(func() {
		switch words := strings.Join(flags.Args(), " "); {
		case b.faults.unreachable:
			outcome <- errors.New("the database cannot be reached")
		case words == "storage-node list" && find(b.clusters, func(c *cluster) bool { return c.id == *clusterID }) != nil:
			outcome <- nil
		case strings.HasPrefix(words, "storage-node restart-jm-device "):
			outcome <- find(b.allNodes(), func(n *node) bool { return n.id == flags.Arg(2) }).restartJournal()
		case !strings.HasPrefix(words, "storage-node restart ") || params.engine != (engine{}) && !*developer:
			outcome <- fmt.Errorf("unrecognized arguments: %s", strings.Join(args, " "))
		default:
			b.restartByCommand(flags.Arg(2), params, outcome)
		}
	})
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-b.life.Done():
		return b.life.Err()
	}
}

func (b *Backend) restartByCommand(id string, params restartParams, outcome chan<- error) {
	n := find(b.allNodes(), func(n *node) bool { return n.id == id })
	if n == nil || n.is(nodeInRestart, nodeInShutdown, nodeInCreation) {
		outcome <- fmt.Errorf("node must be offline: %s", id)
		return
	}
	b.openRestartTask(n, b.timing.Lease, "node.restart")
	b.later(b.timing.Restart, func(deadline time.Time) {
		if !n.mayRestart(false) || !b.restart(n, params, deadline) {
			outcome <- fmt.Errorf("restart of %s failed", id)
			return
		}
		b.effect("node.restart")
		outcome <- nil
	})
}
