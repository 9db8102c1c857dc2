package cluster

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/status"
)

const lookupTimeout = 5 * time.Second

var thisNetwork = netip.MustParsePrefix("0.0.0.0/8")

// Resolver looks host names up, as net.Resolver does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// checkEndpoints keeps a spec from pointing the control plane at its own host, or at a cloud's
// metadata service. Nothing is contacted.
func checkEndpoints(ctx context.Context, resolver Resolver, want simplyblock.NewCluster) error {
	if want.Backup != nil {
		if err := checkEndpoint(ctx, resolver, "spec.backup.localEndpoint", want.Backup.Endpoint); err != nil {
			return err
		}
	}
	return checkEndpoint(ctx, resolver, "spec.hashicorpVaultSettings.baseURL", want.VaultURL)
}

func checkEndpoint(ctx context.Context, resolver Resolver, field, endpoint string) error {
	if endpoint == "" {
		return nil
	}
	parsed, err := url.Parse(endpoint)
	if err != nil || parsed.Hostname() == "" {
		return status.Stalled(v1alpha1.ReasonInvalidSpec, "%s: is not a URL; write it like https://host:port", field)
	}
	host := parsed.Hostname()
	literal, notLiteral := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if notLiteral != nil {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		// The error is left out, since its port numbers would rewrite the status at every attempt.
		if addresses, err = resolver.LookupNetIP(ctx, "ip", host); err != nil || len(addresses) == 0 {
			return status.Stalled(v1alpha1.ReasonInvalidSpec,
				"%s: host %s does not resolve; correct the name, or create its Service or DNS record", field, host).Retried()
		}
	}
	if slices.ContainsFunc(addresses, isLocal) {
		return status.Stalled(v1alpha1.ReasonInvalidSpec,
			"%s: host %s has a loopback, link-local or unspecified address; use one that other machines can reach", field, host).Retried()
	}
	return nil
}

// isLocal reports whether an address means the caller's own host or link.
func isLocal(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsLoopback() || address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() ||
		address.IsUnspecified() || thisNetwork.Contains(address)
}
