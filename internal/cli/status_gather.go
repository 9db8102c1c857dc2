package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/cli/why"
	"github.com/ballast-storage/ballast/internal/disruption/ledger"
	"github.com/ballast-storage/ballast/internal/fitness"
	"github.com/ballast-storage/ballast/internal/operation/kinds"
	"github.com/ballast-storage/ballast/internal/status"
	"github.com/ballast-storage/ballast/internal/topology"
)

// statusReport is the output of status -o json.
type statusReport struct {
	Clusters []clusterStatus `json:"clusters"`
}

type clusterStatus struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Stale says why the rest is only what was last known.
	Stale string `json:"stale,omitempty"`
	v1alpha1.Overview
	// Problems are the cluster's conditions that are false, and what could not be read.
	Problems []string   `json:"problems,omitempty"`
	Budget   []claimant `json:"budget,omitempty"`
	// Operations include drains, and with Moves are all that has not ended.
	Operations []activity `json:"operations,omitempty"`
	Moves      []activity `json:"moves,omitempty"`
	// Findings are all that is wrong with the cluster, errors first.
	Findings []finding `json:"findings,omitempty"`

	// judgement is nil unless the operator has given one.
	judgement *v1alpha1.Fitness
	// clockAhead is about how far the operator's clock is ahead of this machine's.
	clockAhead time.Duration
}

type claimant struct {
	Holder     string          `json:"holder"`
	Intent     v1alpha1.Intent `json:"intent"`
	Nodes      []string        `json:"nodes"`
	Holds      bool            `json:"holds"`
	Since      metav1.Time     `json:"since"`
	Overridden bool            `json:"overridden,omitempty"`
}

type activity struct {
	Kind     string      `json:"kind"`
	Name     string      `json:"name"`
	What     string      `json:"what"`
	Stage    string      `json:"stage"`
	Message  string      `json:"message"`
	Blockers []string    `json:"blockers,omitempty"`
	Since    metav1.Time `json:"since"`

	share float64
}

func (s *session) status(ctx context.Context) (statusReport, error) {
	clusters, err := s.Clusters(ctx)
	report := s.statusOf(ctx, clusters, false)
	return report, cmp.Or(err, ctx.Err())
}

// statusOf is the one view of the clusters. A thorough one costs the backend a request for each node.
func (s *session) statusOf(ctx context.Context, clusters []v1alpha1.StorageCluster, thorough bool) statusReport {
	report := statusReport{Clusters: make([]clusterStatus, len(clusters))}
	var reading sync.WaitGroup
	for i := range clusters {
		reading.Go(func() { report.Clusters[i] = s.clusterStatus(ctx, &clusters[i], thorough) })
	}
	reading.Wait()
	return report
}

// clusterStatus holds whatever could be read.
func (s *session) clusterStatus(ctx context.Context, cluster *v1alpha1.StorageCluster, thorough bool) clusterStatus {
	status := clusterStatus{Namespace: cluster.Namespace, Name: cluster.Name}
	findings := fitness.Conditions(cluster)
	problem := func(area v1alpha1.Area, subject string, err error) {
		if err != nil {
			findings = append(findings, fitness.Unchecked(area, subject, err))
			status.Problems = append(status.Problems, err.Error())
		}
	}
	var work kube.Work
	var unlisted error
	var listing sync.WaitGroup
	listing.Go(func() { work, unlisted = s.Work(ctx, cluster.Namespace) })
	asked := time.Now()
	if answer, err := s.Ask(ctx, cluster, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskOverview, Thorough: thorough}); err == nil {
		status.Overview, status.judgement = *answer.Overview, answer.Fitness
		status.clockAhead = ptr.Deref(answer.ReadAt, metav1.NewMicroTime(asked)).Sub(asked)
		status.Findings = judged(answer.Fitness)
	} else {
		findings = append(findings, unanswered(cluster.Namespace, cluster.Name, err))
		status.Stale = err.Error()
		status.Overview, err = s.lastKnown(ctx, cluster)
		problem(v1alpha1.AreaNodes, "the last known state", err)
	}
	for _, condition := range cluster.Status.Conditions {
		if condition.Status == metav1.ConditionFalse && !fitness.Routine(condition) && condition.Message != "" {
			status.Problems = append(status.Problems, "not "+condition.Type+": "+condition.Message)
		}
	}
	listing.Wait()
	problem(v1alpha1.AreaWork, "operations and migrations", unlisted)
	status.addBudget(cluster)
	status.addWork(cluster, work)
	s.nameMigrations(ctx, status.Moves, work.Migrations)
	findings = fitness.Bounded(slices.Concat(findings, status.underWay(), failedLately(cluster, work, time.Now())))
	status.Findings = fitness.Sorted(slices.Concat(status.Findings, findings))
	return status
}

// lastKnown stands in for the operator's answer with what it last wrote to Kubernetes.
func (s *session) lastKnown(ctx context.Context, cluster *v1alpha1.StorageCluster) (v1alpha1.Overview, error) {
	overview := v1alpha1.Overview{
		Status: cmp.Or(cluster.Status.Status, "unknown"), Rebalancing: ptr.Deref(cluster.Status.Rebalancing, false),
		Scheme: strings.Replace(cluster.Status.ErasureCodingScheme, "x", "+", 1),
	}
	nodes, err := s.Nodes(ctx, []v1alpha1.StorageCluster{*cluster})
	for _, node := range slices.DeleteFunc(nodes, func(n kube.Node) bool { return topology.Retired(n.StorageNode) }) {
		status := node.Status
		facts := v1alpha1.NodeFacts{
			UUID:    status.UUID,
			Name:    node.Label,
			Worker:  node.Spec.WorkerNode,
			Zone:    status.Zone,
			Status:  cmp.Or(status.Status, "unknown"),
			Healthy: ptr.Deref(status.Health, false),
			Resyncing: slices.ContainsFunc(
				cluster.Status.Budget.Charges,
				func(c v1alpha1.Charge) bool { return c.Node == status.UUID && c.Resyncing },
			),
		}
		if domain := ptr.Deref(status.FailureDomain, -1); domain >= 0 {
			facts.Domain = new(int(domain))
		}
		if status.Resources != nil {
			facts.Volumes, facts.FailedDevices = int(ptr.Deref(status.Resources.Volumes, 0)), int(status.Resources.FailedDevices)
		}
		overview.Nodes, overview.Volumes = append(overview.Nodes, facts), overview.Volumes+facts.Volumes
	}
	var chains v1alpha1.BackupChainList
	err = cmp.Or(err, s.List(ctx, &chains, client.InNamespace(cluster.Namespace)))
	overview.OverdueBackups = status.FirstNames(v1alpha1.OverdueBackups(chains.Items, cluster.Name))
	return overview, err
}

func (c *clusterStatus) nodeName(uuid string) string {
	if i := slices.IndexFunc(c.Nodes, func(n v1alpha1.NodeFacts) bool { return strings.EqualFold(n.UUID, uuid) }); i >= 0 {
		return c.Nodes[i].Name
	}
	return cmp.Or(uuid[:min(len(uuid), 8)], "a node")
}

func (c *clusterStatus) addBudget(cluster *v1alpha1.StorageCluster) {
	for _, claim := range cluster.Status.Budget.Claims {
		entry := claimant{
			Holder:     claim.Holder.String(),
			Intent:     claim.Intent,
			Holds:      ledger.Holds(claim),
			Overridden: claim.Overridden,
			Since:      metav1.NewTime(claim.Since.Time),
		}
		for _, node := range claim.Nodes {
			entry.Nodes = append(entry.Nodes, c.nodeName(node))
		}
		c.Budget = append(c.Budget, entry)
	}
	// Once its nodes are down, a drain holds the budget through their charges.
	for _, drain := range cluster.Status.Drains {
		if drain.Claim == nil && len(drain.Disrupted) > 0 {
			entry := claimant{Holder: "Node/" + drain.Worker, Intent: v1alpha1.IntentStop, Holds: true, Since: drain.StartedAt}
			for _, node := range drain.Disrupted {
				entry.Nodes = append(entry.Nodes, c.nodeName(node))
			}
			c.Budget = append(c.Budget, entry)
		}
	}
	slices.SortStableFunc(c.Budget, func(a, b claimant) int { return rank(a.Holds) - rank(b.Holds) })
}

// rank sorts true before false.
func rank(first bool) int {
	if first {
		return 0
	}
	return 1
}

func (c *clusterStatus) addWork(cluster *v1alpha1.StorageCluster, work kube.Work) {
	add := func(to *[]activity, kind string, obj client.Object, what string) {
		if p := progressOf(obj); !p.done {
			*to = append(*to, activity{kind, obj.GetName(), what, p.stage, p.message, p.blockers, obj.GetCreationTimestamp(), p.share})
		}
	}
	for _, drain := range cluster.Status.Drains {
		c.Operations = append(c.Operations, activity{
			Kind:     "Node",
			Name:     drain.Worker,
			What:     "drain",
			Stage:    why.DrainState(drain),
			Since:    drain.StartedAt,
			Message:  strings.TrimPrefix(why.Headline(drain.Message, drain.Blockers), "released; "),
			Blockers: slices.Concat(drain.Blockers, drain.Warnings),
		})
	}
	for _, op := range work.Operations {
		kind := kinds.Of(op)
		if summary := kind.Summarize(op); cmp.Or(summary.Cluster, cluster.Name) == cluster.Name {
			add(&c.Operations, kind.Name, op, summary.What)
		}
	}
	slices.SortStableFunc(c.Operations, func(a, b activity) int { return a.Since.Compare(b.Since.Time) })
	for _, m := range work.Migrations {
		if cmp.Or(m.Status.ClusterUUID, cluster.Status.UUID) == cluster.Status.UUID {
			add(&c.Moves, "VolumeMigration", &m, "to "+c.nodeName(m.Spec.TargetNodeUUID))
		}
	}
	slices.SortStableFunc(c.Moves, func(a, b activity) int { return cmp.Compare(b.share, a.share) })
}

// nameMigrations names the volumes of the migrations that fit on a screen by their PVCs, and the rest by their PVs.
func (s *session) nameMigrations(ctx context.Context, moves []activity, objects []v1alpha1.VolumeMigration) {
	pvs := map[string]string{}
	for _, m := range objects {
		pvs[m.Name] = m.Spec.PVName
	}
	var reading sync.WaitGroup
	for i := range moves {
		reading.Go(func() {
			name := pvs[moves[i].Name]
			var pv corev1.PersistentVolume
			if i < maxShownMigrations && s.Get(ctx, client.ObjectKey{Name: name}, &pv) == nil && pv.Spec.ClaimRef != nil {
				name = pv.Spec.ClaimRef.Namespace + "/" + pv.Spec.ClaimRef.Name
			}
			moves[i].What = name + " " + moves[i].What
		})
	}
	reading.Wait()
}

// forget marks everything as last known.
func (r statusReport) forget(err error) {
	for i := range r.Clusters {
		c := &r.Clusters[i]
		earlier := slices.DeleteFunc(slices.Clone(c.Findings), func(f finding) bool { return f.Cause == c.Stale })
		c.Stale, c.CanLose, c.Findings = err.Error(), nil, fitness.Sorted(append(earlier, unanswered(c.Namespace, c.Name, err)))
	}
}

// essence leaves out what changes with every write to a volume.
func (r statusReport) essence() (string, error) {
	clusters := slices.Clone(r.Clusters)
	for i := range clusters {
		clusters[i].Nodes = slices.Clone(clusters[i].Nodes)
		for j := range clusters[i].Nodes {
			node := &clusters[i].Nodes[j]
			node.UsedBytes = percentUsed(*node)
		}
	}
	text, err := json.Marshal(clusters)
	return string(text), err
}
