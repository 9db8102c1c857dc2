package cluster

import (
	"context"
	"errors"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/simplyblock"
)

type zone map[string][]netip.Addr

func (z zone) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	if addresses, ok := z[host]; ok {
		return addresses, nil
	}
	return nil, errors.New("no such host")
}

func TestEndpointsMustBeRemote(t *testing.T) {
	private, loopback := netip.MustParseAddr("10.1.2.3"), netip.MustParseAddr("127.0.0.1")
	names := zone{"store.test": {private}, "mixed.test": {private, loopback}}
	const local = "loopback, link-local or unspecified"
	for endpoint, refusal := range map[string]string{
		"":                           "",
		"https://store.test:9000/a":  "",
		"http://192.168.0.7":         "",
		"https://[fd00::7]:8200":     "",
		"https://missing.test":       "does not resolve",
		"store.test":                 "is not a URL",
		"https://mixed.test":         local,
		"http://127.0.0.2:9000":      local,
		"http://169.254.1.1":         local,
		"http://0.1.2.3":             local,
		"https://[::]":               local,
		"https://[::1]":              local,
		"https://[::ffff:0.1.2.3]":   local,
		"https://[fe80::1%25eth0]:1": local,
	} {
		for field, want := range map[string]simplyblock.NewCluster{
			"spec.backup.localEndpoint: ":           {Backup: &simplyblock.BackupStore{Endpoint: endpoint}},
			"spec.hashicorpVaultSettings.baseURL: ": {VaultURL: endpoint},
		} {
			if err := checkEndpoints(t.Context(), names, want); refusal == "" {
				assert.NoError(t, err, endpoint)
			} else {
				assert.Regexp(t, "^"+field+".*"+refusal, err, endpoint)
			}
		}
	}
}
