package kube

import (
	"context"
	"fmt"
	"net/url"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// startEtcd runs a single member that listens on nothing but the socket.
func startEtcd(ctx context.Context, dataDir, socket string) (*embed.Etcd, error) {
	cfg := embed.NewConfig()
	cfg.Dir = dataDir
	cfg.ListenClientUrls = []url.URL{{Scheme: "unix", Path: socket}}
	cfg.ListenPeerUrls = nil
	// etcd insists on advertising addresses. With one member nobody dials them.
	unused := []url.URL{{Scheme: "unix", Host: "unused:0"}}
	cfg.AdvertiseClientUrls, cfg.AdvertisePeerUrls = unused, unused
	cfg.InitialCluster = cfg.InitialClusterFromName(cfg.Name)
	cfg.EnableGRPCGateway = false
	cfg.UnsafeNoFsync = true
	// The first election takes one timeout, which the start would otherwise wait a second for.
	cfg.TickMs, cfg.ElectionMs = 40, 200
	cfg.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())

	etcd, err := embed.StartEtcd(cfg)
	if err != nil {
		return nil, fmt.Errorf("start etcd: %w", err)
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case <-ctx.Done():
		etcd.Close()
		return nil, fmt.Errorf("wait for etcd: %w", ctx.Err())
	}
}
