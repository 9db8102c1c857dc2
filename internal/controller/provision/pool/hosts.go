package pool

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/storage"
)

// planHosts plans which hosts a DH-CHAP pool gains and loses. The backend applies each change to
// every volume at once, and a removal drops the host's connections.
func (p *plan) planHosts(want desiredPool, state *storage.State, use usage) {
	volumes := volumesIn(state, p.have)
	holdsData := len(volumes) > 0 || len(use.createdAt) > 0
	admitted := sets.New(p.have.AllowedHosts...)
	p.staysOpen = len(admitted) == 0 && holdsData
	p.allow = sets.List(want.hosts.Difference(admitted))
	leaving := sets.List(admitted.Difference(want.hosts))
	switch {
	// A misspelt name must not cut the worker that it meant off from its volumes.
	case len(want.unknown) > 0:
		leaving = nil
	case len(want.hosts) == 0 && len(leaving) > 0 && holdsData:
		leaving = nil
		p.notes.Addf("spec.allowedNodes",
			"is empty, but the admitted workers stay, since the pool's volumes would refuse every worker "+
				"without them; list each worker that may use the pool")
	}
	if short := lackingHosts(state, volumes, admitted.Intersection(want.hosts)); len(short) > 0 {
		p.notes.Addf("spec.allowedNodes",
			"the backend failed to admit some listed workers to %s; take each worker that cannot mount them off "+
				"the list, and list it again", prose.Names(short))
	}
	if len(p.allow)+len(leaving) == 0 {
		return
	}
	p.blocked = refuseHostChanges(state, volumes, use, p.staysOpen)
	if p.blocked != nil {
		p.allow = nil
		return
	}
	var blockers []string
	for _, host := range leaving {
		if reason := use.needs(host, volumes); reason != "" {
			blockers = append(blockers, reason)
		} else {
			p.disallow = append(p.disallow, host)
		}
	}
	if len(blockers) > 0 {
		p.blocked = status.Stalled(v1alpha1.ReasonBlocked, "spec.allowedNodes: %s", prose.Join(blockers, "; ")).Retried()
	}
}

// lackingHosts returns the volumes whose subsystem has a list without one of the hosts. The backend
// reports a host as added to a pool even if that failed for some of its volumes.
func lackingHosts(state *storage.State, volumes []storage.Volume, hosts sets.Set[string]) []storage.Volume {
	members := bySubsystem(state)
	return slices.DeleteFunc(slices.Clone(volumes), func(volume storage.Volume) bool {
		listed := sets.New[string]()
		for _, member := range members[volume.NQN] {
			listed.Insert(member.AllowedHosts...)
		}
		return !volume.Ready || len(listed) == 0 || listed.IsSuperset(hosts)
	})
}

// refuseHostChanges says why no host may be added or removed now, or returns nil.
func refuseHostChanges(state *storage.State, volumes []storage.Volume, use usage, open bool) error {
	if open && len(use.pods) > 0 {
		return status.Stalled(v1alpha1.ReasonBlocked,
			"spec.allowedNodes: the pool stays open to all, since pods that connected without a key could not "+
				"reconnect; stop %s, or use a new pool", prose.Names(use.pods)).Retried()
	}
	serving := sets.New[string]()
	for _, volume := range volumes {
		serving.Insert(state.Holders(volume)...)
	}
	// The backend skips nodes that are not online. One that restarts gets the whole list, but not one that resumes.
	if skipped := state.NodesWhere(func(n storage.Node) bool {
		return serving.Has(n.ID) && n.Status == storage.NodeSuspended
	}); len(skipped) > 0 {
		return status.Waiting(v1alpha1.ReasonBlocked,
			"spec.allowedNodes: the backend would not tell the suspended node %s of the change; resume it, or "+
				"wait for its operation", prose.Names(skipped))
	}
	return nil
}

// needs says why a host must stay admitted, or returns "".
func (u usage) needs(host string, volumes []storage.Volume) string {
	worker, known := u.workers[host]
	if pods := u.podsOn(worker); known && len(pods) > 0 {
		return fmt.Sprintf(
			"%s keeps its access while %s uses the pool there; cordon it and delete those pods, or list it "+
				"again",
			worker, prose.Names(pods))
	}
	outside := slices.DeleteFunc(slices.Clone(volumes), func(v storage.Volume) bool {
		_, hasPV := u.createdAt[v.ID]
		return hasPV || v.Deleting
	})
	if !known && len(outside) > 0 {
		return fmt.Sprintf(
			"host %s is no worker, and keeps its access since it may use %s, which has no PV; if it does not, "+
				"take it off the pool with sbctl", host, prose.Names(outside))
	}
	return ""
}

// narrowsAccess reports whether the plan shuts out a host that may connect now.
func (p *plan) narrowsAccess() bool {
	getsFirstHosts := p.staysOpen && len(p.allow) > 0
	return len(p.disallow) > 0 || getsFirstHosts
}
