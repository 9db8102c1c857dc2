package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/prose"
	"github.com/ballast-storage/ballast/internal/topology"
)

// planReport is the output of plan -o json. It has a plan for each cluster concerned.
type planReport struct {
	Verdict v1alpha1.Verdict `json:"verdict"`
	Plans   []clusterPlan    `json:"plans"`
}

type clusterPlan struct {
	Namespace string `json:"namespace"`
	Cluster   string `json:"cluster"`
	// Subject is the maintenance, in words.
	Subject string `json:"subject"`
	*v1alpha1.Plan
}

// question is what to ask of one cluster.
type question struct {
	cluster *v1alpha1.StorageCluster
	subject string
	spec    v1alpha1.StorageReviewSpec
}

const planExits = "\n\nIt changes no storage, and exits 0 if the maintenance could begin now,\n2 if it is blocked, and 1 on an error."

func (p *plugin) planCommand() *cobra.Command {
	planner := func(command *cobra.Command, ask func(context.Context, *session, []string) ([]question, error)) *cobra.Command {
		var o output
		o.bind(command)
		command.Long = command.Short + "." + planExits
		command.RunE = p.runs(func(ctx context.Context, s *session, args []string) error {
			questions, err := ask(ctx, s, args)
			if err != nil {
				return err
			}
			report, err := s.plan(ctx, questions)
			if err != nil {
				return err
			}
			if !o.forPrograms() {
				showPlans(s.out, report, o.wide())
			} else if err := o.encode(s.out, report); err != nil {
				return err
			}
			return report.outcome()
		})
		return command
	}
	var force bool
	restart := planner(&cobra.Command{
		Use: "restart NODE...", Short: "Preview restarting storage nodes, all at the same time",
		Args: between(1, many), ValidArgsFunction: p.completes(true, nodeNames),
	}, func(ctx context.Context, s *session, names []string) ([]question, error) {
		return nodeQuestions(ctx, s, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskRestart, Force: force}, names)
	})
	restart.Flags().BoolVar(&force, "force", false, "preview a forced restart, which the safety budget binds all the same")
	return group("plan", "Preview a drain, restart, removal or upgrade",
		planner(&cobra.Command{
			Use: "drain WORKER...", Short: "Preview draining workers, all at the same time",
			Example: "  kubectl ballast plan drain worker-1 && kubectl drain worker-1.example.com ...",
			Args:    between(1, many), ValidArgsFunction: p.completes(true, workerNames),
		}, drainQuestions),
		restart,
		planner(&cobra.Command{
			Use: "remove NODE", Short: "Preview removing a storage node, with each volume's destination",
			Args: between(1, 1), ValidArgsFunction: p.completes(false, nodeNames),
		}, func(ctx context.Context, s *session, names []string) ([]question, error) {
			return nodeQuestions(ctx, s, v1alpha1.StorageReviewSpec{Question: v1alpha1.AskRemove}, names)
		}),
		planner(&cobra.Command{
			Use: "upgrade", Short: "Preview draining every storage worker, in waves, with a time estimate", Args: between(0, 0),
		}, upgradeQuestions),
		planner(&cobra.Command{
			Use: "engine-upgrade", Short: "Preview bringing every storage node to its spdkImage, in waves", Args: between(0, 0),
		}, engineUpgradeQuestions),
	)
}

func (s *session) plan(ctx context.Context, questions []question) (planReport, error) {
	report := planReport{Verdict: v1alpha1.VerdictGo}
	for _, q := range questions {
		answer, err := s.Ask(ctx, q.cluster, q.spec)
		if err != nil {
			return report, err
		}
		report.Plans = append(report.Plans, clusterPlan{q.cluster.Namespace, q.cluster.Name, q.subject, answer.Plan})
		if answer.Plan.Verdict != v1alpha1.VerdictGo {
			report.Verdict = v1alpha1.VerdictBlocked
		}
	}
	return report, nil
}

func (r planReport) outcome() error {
	if r.Verdict != v1alpha1.VerdictGo {
		return errBlocked
	}
	return nil
}

// established leaves out the clusters that the backend does not know yet, unless that is all.
func established(clusters []v1alpha1.StorageCluster) []v1alpha1.StorageCluster {
	if known := slices.DeleteFunc(slices.Clone(clusters), func(c v1alpha1.StorageCluster) bool { return c.Status.UUID == "" }); len(
		known,
	) > 0 {
		return known
	}
	return clusters
}

// drainQuestions asks every cluster, since only the backend knows all that runs on a worker.
func drainQuestions(ctx context.Context, s *session, names []string) ([]question, error) {
	view, err := s.View(ctx)
	if err != nil {
		return nil, err
	}
	nodes, err := s.Nodes(ctx, view.Clusters)
	if err != nil {
		return nil, err
	}
	known, err := s.Workers(ctx, nodes)
	if err != nil {
		return nil, err
	}
	var workers []string
	for _, name := range names {
		worker, err := workerOrNode(known, nodes, name)
		if err != nil {
			return nil, err
		}
		owned := slices.ContainsFunc(nodes, func(n kube.Node) bool { return n.Spec.WorkerNode == worker && !topology.Retired(n.StorageNode) })
		if view.Limit != "" && !owned {
			return nil, fmt.Errorf("no cluster in view has a storage node on %s, but another may: %s; plan with all clusters in view, "+
				"or with the worker's own", worker, view.Limit)
		}
		if !slices.Contains(workers, worker) {
			workers = append(workers, worker)
		}
	}
	return s.askAll(view, "drain "+prose.List(workers), v1alpha1.StorageReviewSpec{Question: v1alpha1.AskDrain, Workers: workers}), nil
}

// workerOrNode returns the worker that a name means, or else that of the storage node that it means.
func workerOrNode(workers []string, nodes []kube.Node, name string) (string, error) {
	worker, err := kube.FindWorker(workers, name)
	if !kube.IsUnknown(err) {
		return worker, err
	}
	switch node, notNode := kube.FindNode(nodes, name); {
	case notNode == nil:
		return node.Spec.WorkerNode, nil
	case !kube.IsUnknown(notNode):
		return "", notNode
	}
	return "", err
}

// askAll puts one question to every cluster in view, and warns if there may be more.
func (s *session) askAll(view kube.View, subject string, spec v1alpha1.StorageReviewSpec) []question {
	if view.Limit != "" {
		s.warn("the plan leaves out any other cluster: %s", view.Limit)
	}
	var questions []question
	for _, cluster := range established(view.Clusters) {
		questions = append(questions, question{&cluster, subject, spec})
	}
	return questions
}

func nodeQuestions(ctx context.Context, s *session, spec v1alpha1.StorageReviewSpec, names []string) ([]question, error) {
	known, err := s.nodes(ctx)
	if err != nil {
		return nil, err
	}
	var nodes []kube.Node
	for _, name := range names {
		node, err := kube.FindNode(known, name)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return questionsAbout(spec, nodes)
}

func questionsAbout(spec v1alpha1.StorageReviewSpec, nodes []kube.Node) ([]question, error) {
	verb := map[v1alpha1.Question]string{v1alpha1.AskRestart: "restart", v1alpha1.AskRemove: "remove"}[spec.Question]
	var questions []question
	labels := map[*v1alpha1.StorageCluster][]string{}
	for _, node := range nodes {
		if err := joined(node); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(questions, func(q question) bool { return q.cluster == node.Cluster })
		if i < 0 {
			i, questions = len(questions), append(questions, question{cluster: node.Cluster, spec: spec})
		}
		if q := &questions[i]; !slices.Contains(q.spec.Nodes, node.Status.UUID) {
			q.spec.Nodes, labels[q.cluster] = append(q.spec.Nodes, node.Status.UUID), append(labels[q.cluster], node.Label)
			q.subject = verb + " " + prose.List(labels[q.cluster])
		}
	}
	return questions, nil
}

func joined(node kube.Node) error {
	if node.Status.UUID == "" {
		return fmt.Errorf("the node on %s has not joined its cluster yet; see `kubectl ballast why %s`", node.Spec.WorkerNode, node.Name)
	}
	return nil
}

func upgradeQuestions(ctx context.Context, s *session, _ []string) ([]question, error) {
	view, err := s.View(ctx)
	return s.askAll(view, "upgrade the storage workers", v1alpha1.StorageReviewSpec{Question: v1alpha1.AskUpgrade}), err
}
