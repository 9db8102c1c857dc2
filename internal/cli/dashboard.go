package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

const defaultDashboardPort = 8642

func (p *plugin) dashboardCommand() *cobra.Command {
	var port uint16
	command := &cobra.Command{
		Use: "dashboard", Short: "Serve a live, read-only page about the storage",
		Long: "Serve a live, read-only page about the storage, on this machine's loopback\n" +
			"address and with your credentials, until Ctrl-C.",
		Example: "  kubectl ballast dashboard --port 9000",
		Args:    between(0, 0),
		RunE:    p.runs(func(ctx context.Context, s *session, _ []string) error { return s.serveDashboard(ctx, port) }),
	}
	command.Flags().Uint16Var(&port, "port", defaultDashboardPort, "port to listen on; 0 picks a free one")
	return command
}

func (s *session) serveDashboard(ctx context.Context, port uint16) error {
	// A wrong context or a missing right shows here, rather than in the browser.
	if _, err := s.Clusters(ctx); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("--port: %w; choose another, or 0 for a free one", err)
	}
	server := &http.Server{
		Handler: newDashboard(ctx, s.dashboardSources()).handler(listener.Addr().(*net.TCPAddr).Port), ReadHeaderTimeout: 10 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	s.out.Printf("The dashboard is at http://%s/", listener.Addr())
	s.err.Printf("Ctrl-C ends it.")
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// dashboardSources are what the other commands read too, so that the page cannot disagree with them.
type dashboardSources struct {
	status  func(context.Context) (statusReport, error)
	history func(context.Context) ([]v1alpha1.HistoryEntry, error)
	devices func(context.Context) (deviceList, error)
	volumes func(context.Context) ([]v1alpha1.VolumeFacts, error)
	chains  func(context.Context) ([]v1alpha1.BackupChain, error)
}

func (s *session) dashboardSources() dashboardSources {
	return dashboardSources{
		status:  s.status,
		devices: s.devices,
		history: func(ctx context.Context) ([]v1alpha1.HistoryEntry, error) {
			clusters, err := s.Clusters(ctx)
			if err != nil {
				return nil, err
			}
			record, err := s.readHistory(ctx, clusters)
			return record.entries, err
		},
		volumes: func(ctx context.Context) ([]v1alpha1.VolumeFacts, error) { return ofEachCluster(ctx, s, s.Volumes) },
		chains:  func(ctx context.Context) ([]v1alpha1.BackupChain, error) { return ofEachCluster(ctx, s, s.chainsOf) },
	}
}

func ofEachCluster[T any](
	ctx context.Context,
	s *session,
	list func(context.Context, *v1alpha1.StorageCluster) ([]T, error),
) (all []T, err error) {
	clusters, err := s.Clusters(ctx)
	for _, cluster := range established(clusters) {
		items, err := list(ctx, &cluster)
		if err != nil {
			return nil, err
		}
		all = append(all, items...)
	}
	return all, err
}

func (s *session) chainsOf(ctx context.Context, cluster *v1alpha1.StorageCluster) ([]v1alpha1.BackupChain, error) {
	var list v1alpha1.BackupChainList
	if err := s.List(ctx, &list, client.InNamespace(cluster.Namespace)); err != nil {
		return nil, fmt.Errorf("listing the backup chains: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(chain v1alpha1.BackupChain) bool { return chain.Spec.ClusterName != cluster.Name }), nil
}
