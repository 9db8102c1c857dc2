package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
)

type historyOptions struct {
	output
	since, node, pvc string
}

func (p *plugin) historyCommand() *cobra.Command {
	var o historyOptions
	command := &cobra.Command{
		Use: "history", Short: "Show what was done, who asked, and how it ended",
		Long: "Show what was done, who asked, and how it ended, newest first.\n" +
			"The history outlives requests and their events. -o wide adds how long each wait took, and why.",
		Example: "  kubectl ballast history --since 2d --node worker-1 -o wide\n  kubectl ballast history --pvc shop/data -o json",
		Args:    between(0, 0), RunE: p.runs(o.run),
	}
	o.bind(command)
	flags := command.Flags()
	flags.StringVar(&o.since, "since", "",
		"only work that went on after this: a duration such as 90m or 2d, or a time such as 2030-01-31T22:00")
	flags.StringVar(&o.node, "node", "", "only work on this storage node or worker, even if it is gone")
	flags.StringVar(&o.pvc, "pvc", "", "only work on this PVC, as NAME or NAMESPACE/NAME, even if it is gone")
	flags.StringVar(&o.pvc, "claim", "", "the same as --pvc")
	command.MarkFlagsMutuallyExclusive("pvc", "claim")
	return command
}

func (o *historyOptions) run(ctx context.Context, s *session, _ []string) error {
	since, err := parseSince(o.since, time.Now())
	if err != nil {
		return err
	}
	// The history outlives its clusters, so one that is not found matters only if there is nothing to show.
	clusters, unfound := s.Clusters(ctx)
	record, err := s.readHistory(ctx, clusters)
	if err != nil || unfound != nil && len(record.entries) == 0 {
		return cmp.Or(unfound, err)
	}
	filter := historyFilter{since: since, node: o.node, pvc: o.pvc}
	if o.node != "" {
		nodes, err := s.Nodes(ctx, clusters)
		if err != nil {
			return err
		}
		filter.nodes = kube.MatchNodes(nodes, o.node)
	}
	entries := slices.DeleteFunc(record.entries, func(e v1alpha1.HistoryEntry) bool { return !filter.keeps(&e) })
	if o.forPrograms() {
		return o.encode(s.out, entries)
	}
	showHistory(s.out, entries, o.wide())
	for _, part := range record.parts {
		if until := part.Status.DroppedUntil; until != nil && until.After(since) {
			s.err.Printf("The history of %s in namespace %s is full, and has gaps until %s; the operator's log has those entries.",
				part.Name, part.Namespace, until.Local().Format(historyTime))
		}
	}
	return nil
}

type historyRecord struct {
	parts   []v1alpha1.StorageHistory
	entries []v1alpha1.HistoryEntry
}

// readHistory returns the entries of the clusters, newest first. It makes one request for each of their namespaces.
func (s *session) readHistory(ctx context.Context, clusters []v1alpha1.StorageCluster) (historyRecord, error) {
	record := historyRecord{entries: []v1alpha1.HistoryEntry{}}
	namespaces := kube.Namespaces(clusters)
	if len(namespaces) == 0 {
		namespaces = []string{s.Namespace}
	}
	for _, namespace := range namespaces {
		var list v1alpha1.StorageHistoryList
		if err := s.List(ctx, &list, client.InNamespace(namespace)); meta.IsNoMatchError(err) {
			return historyRecord{}, fmt.Errorf("this installation keeps no history; upgrade Ballast and its CRDs: %w", err)
		} else if err != nil {
			return historyRecord{}, fmt.Errorf("reading the history: %w", err)
		}
		record.parts = append(record.parts, list.Items...)
	}
	for _, part := range record.parts {
		for _, entry := range slices.Backward(part.Status.Entries) {
			// Without --storage-cluster, the entries of deleted clusters show too.
			if s.Cluster == "" || cmp.Or(entry.Cluster, s.Cluster) == s.Cluster {
				record.entries = append(record.entries, entry)
			}
		}
	}
	slices.SortStableFunc(record.entries, func(a, b v1alpha1.HistoryEntry) int { return b.StartedAt.Compare(a.StartedAt.Time) })
	return record, nil
}
