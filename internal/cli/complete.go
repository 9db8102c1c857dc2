package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/cli/kube"
	"github.com/ballast-storage/ballast/internal/topology"
)

const completionTime = 3 * time.Second

// offer lists what an argument may be. A shell has no place for errors, so there are none.
type offer func(context.Context, *session) []string

// completes offers each argument its own names. With repeat, the last offer serves all further ones.
func (p *plugin) completes(repeat bool, offers ...offer) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		s, err := p.connect(command)
		if err != nil || len(args) >= len(offers) && !repeat {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(command.Context(), completionTime)
		defer cancel()
		names := slices.Sorted(slices.Values(offers[min(len(args), len(offers)-1)](ctx, s)))
		return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
			return !strings.HasPrefix(name, typed) || slices.Contains(args, name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func (p *plugin) completesFlag(command *cobra.Command, flag string, names offer) {
	_ = command.RegisterFlagCompletionFunc(flag, p.completes(true, names)) // The flag exists.
}

func either(offers ...offer) offer {
	return func(ctx context.Context, s *session) (names []string) {
		for _, offer := range offers {
			names = append(names, offer(ctx, s)...)
		}
		return names
	}
}

func nodeNames(ctx context.Context, s *session) (names []string) {
	s.Namespace = "" // It may be a PVC's.
	nodes, _ := s.nodes(ctx)
	for _, node := range nodes {
		if !topology.Retired(node.StorageNode) {
			names = append(names, node.Label)
		}
	}
	return names
}

func workerNames(ctx context.Context, s *session) []string {
	names, _ := s.Workers(ctx, nil)
	return names
}

func pvcNames(ctx context.Context, s *session) []string {
	return objectNames(ctx, s, &corev1.PersistentVolumeClaim{})
}

func backupNames(ctx context.Context, s *session) []string {
	return objectNames(ctx, s, &v1alpha1.StorageBackup{})
}

func objectNames(ctx context.Context, s *session, kind client.Object) (names []string) {
	keys, _ := s.Names(ctx, kind)
	for _, key := range keys {
		if key.Namespace == s.Home {
			names = append(names, key.Name)
		} else {
			names = append(names, key.String())
		}
	}
	return names
}

func runningNames(ctx context.Context, s *session) (names []string) {
	clusters, _ := s.Clusters(ctx)
	for _, namespace := range kube.Namespaces(clusters) {
		work, _ := s.Work(ctx, namespace)
		for _, obj := range work.Objects() {
			if !progressOf(obj).done {
				names = append(names, obj.GetName())
			}
		}
	}
	return names
}
