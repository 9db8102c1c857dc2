package backend

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

// platformTimeout bounds the start or the deletion of a pod.
const platformTimeout = time.Minute

func (b *Backend) agent(address string) (host Host, answers bool) {
	var err error
	b.unlocked(func() { host, err = b.platform.Agent(address) })
	return host, err == nil && !b.deadHosts[host.Name]
}

// uncordoned waits a while for the worker to take pods again.
func (b *Backend) uncordoned(address string) bool {
	for deadline := time.Now().Add(b.timing.AgentWait); ; b.sleep(b.cycle()) {
		host, answers := b.agent(address)
		if answers && !host.Cordoned {
			return true
		}
		if !answers || time.Now().After(deadline) {
			return false
		}
	}
}

// startPod replaces whatever pod the node had. The images that engine names are stored once the pod runs, whether or not SPDK then works.
func (b *Backend) startPod(n *node, engine engine) bool {
	if !b.stopPod(n) || !b.uncordoned(n.address) {
		return false
	}
	n.pod = SPDKPod{
		Namespace: n.added.PodNamespace, Name: fmt.Sprintf("snode-spdk-pod-%d-%s", n.rpcPort(), n.cluster.id[:6]),
		Worker: n.worker, RPCPort: n.rpcPort(),
		Image: cmp.Or(engine.image, n.engine.image, defaultImage), ProxyImage: cmp.Or(engine.proxyImage, n.engine.proxyImage, defaultImage),
	}
	if hasTag(n.pod, missingTag) {
		b.sleep(b.timing.Restart)
		return false
	}
	n.podRuns = b.askPlatform(b.platform.StartSPDK, n.pod) && !b.deadHosts[n.worker]
	if n.podRuns {
		n.engine = engineOf(n.pod)
	}
	if hasTag(n.pod, brokenTag) {
		b.sleep(b.timing.Restart)
		b.stopPod(n)
	}
	return n.podRuns
}

func (b *Backend) stopPod(n *node) bool {
	b.kill(n)
	if n.pod != (SPDKPod{}) && !b.askPlatform(b.platform.StopSPDK, n.pod) {
		return false
	}
	n.pod = SPDKPod{}
	return true
}

func (b *Backend) askPlatform(request func(context.Context, SPDKPod) error, pod SPDKPod) bool {
	ctx, cancel := context.WithTimeout(b.life, platformTimeout)
	defer cancel()
	var err error
	b.unlocked(func() { err = request(ctx, pod) })
	return err == nil
}

func (b *Backend) bringOnline(n *node) {
	n.serving, n.agentMisses = true, 0
	b.setStatus(n, nodeOnline)
}

func shortName(worker string) string {
	short, _, _ := strings.Cut(worker, ".")
	return short
}
