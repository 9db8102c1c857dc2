package simplyblock

import (
	"context"
	"net/http"

	"github.com/ballast-storage/ballast/internal/storage"
)

// Clusters lists all clusters. It fails with a bare 500 while any of them removes a node.
func (c *Client) Clusters(ctx context.Context) ([]storage.Cluster, error) {
	return list[clusterReply](ctx, c, clusterRoute(""))
}

// Cluster reads one cluster. It fails with a bare 500 while the cluster removes a node.
func (c *Client) Cluster(ctx context.Context, id string) (storage.Cluster, error) {
	return one[clusterReply](ctx, c, http.MethodGet, clusterRoute("{}/", id), nil)
}

// CreateCluster creates a cluster. Names are unique, so look for it after a lost reply.
func (c *Client) CreateCluster(ctx context.Context, spec NewCluster) (storage.Cluster, error) {
	return one[clusterReply](ctx, c, http.MethodPost, clusterRoute(""), newClusterRequest(spec))
}

// ActivateCluster asks for activation. A failure shows only as a return to the earlier status.
func (c *Client) ActivateCluster(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/activate", id), nil, nil)
}

// ExpandCluster gives a volume store to the online nodes that lack one, and then records all nodes
// as the cluster's. The expansion that follows AddHost records none, and the backend never again
// activates a cluster that has an unrecorded node. A repeat is harmless, and a failure is silent.
func (c *Client) ExpandCluster(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/expand", id), nil, nil)
}

// DeleteCluster deletes a cluster that has no pools and never had nodes.
func (c *Client) DeleteCluster(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, clusterRoute("{}/", id), nil, nil)
}

type ownerFields struct {
	CRName      string `json:"cr_name"`
	CRNamespace string `json:"cr_namespace"`
	CRPlural    string `json:"cr_plural"`
}

func ownedBy(owner Owner, plural string) ownerFields {
	return ownerFields{CRName: owner.Name, CRNamespace: owner.Namespace, CRPlural: plural}
}

type clusterRequest struct {
	ownerFields
	Name string `json:"name"`
	Data int    `json:"distr_ndcs,omitempty"`
	// Zero must be sent for these three: parity would default to 1, and the others are required.
	Parity        int `json:"distr_npcs"`
	MaxSubsystems int `json:"max_subsys"`
	SPDKCores     int `json:"spdk_vcpu_count"`

	HugePages      int64          `json:"hugepages_mem,omitempty"`
	CapWarn        int            `json:"cap_warn,omitempty"`
	CapCrit        int            `json:"cap_crit,omitempty"`
	ProvCapWarn    int            `json:"prov_cap_warn,omitempty"`
	ProvCapCrit    int            `json:"prov_cap_crit,omitempty"`
	NodeAffinity   bool           `json:"enable_node_affinity"`
	FailureDomains bool           `json:"enable_failure_domain"`
	Fabric         string         `json:"fabric,omitempty"`
	ClientDataNIC  string         `json:"client_data_nic,omitempty"`
	NVMfBasePort   int            `json:"nvmf_base_port,omitempty"`
	RPCBasePort    int            `json:"rpc_base_port,omitempty"`
	SNodeAPIPort   int            `json:"snode_api_port,omitempty"`
	Backup         *backupRequest `json:"backup_config,omitempty"`
	Vault          vaultRequest   `json:"hashicorp_vault_settings,omitzero"`
}

type backupRequest struct {
	AccessKeyID     string `json:"access_key_id"`
	SecretAccessKey string `json:"secret_access_key"`
	Endpoint        string `json:"local_endpoint,omitempty"`
	SnapshotBackups *bool  `json:"snapshot_backups,omitempty"`
	WithCompression *bool  `json:"with_compression,omitempty"`
	LocalTesting    *bool  `json:"local_testing,omitempty"`
	SecondaryTarget *int32 `json:"secondary_target,omitempty"`
}

type vaultRequest struct {
	BaseURL string `json:"base_url"`
}

func newClusterRequest(spec NewCluster) clusterRequest {
	request := clusterRequest{
		ownerFields: ownedBy(spec.Owner, "storageclusters"),
		Name:        spec.Owner.Name, Data: spec.Data, Parity: spec.Parity,
		MaxSubsystems: spec.MaxSubsystems, SPDKCores: spec.SPDKCores, HugePages: spec.HugePages,
		CapWarn: spec.Warning.Used, ProvCapWarn: spec.Warning.Provisioned,
		CapCrit: spec.Critical.Used, ProvCapCrit: spec.Critical.Provisioned,
		NodeAffinity: spec.NodeAffinity, FailureDomains: spec.FailureDomains,
		Fabric: spec.Fabric, ClientDataNIC: spec.ClientDataNIC,
		NVMfBasePort: spec.NVMfBasePort, RPCBasePort: spec.RPCBasePort, SNodeAPIPort: spec.SNodeAPIPort,
		Vault: vaultRequest{BaseURL: spec.VaultURL},
	}
	if store := spec.Backup; store != nil {
		request.Backup = &backupRequest{
			AccessKeyID: string(store.AccessKeyID), SecretAccessKey: string(store.SecretAccessKey),
			Endpoint: store.Endpoint, SnapshotBackups: store.SnapshotBackups, WithCompression: store.WithCompression,
			LocalTesting: store.LocalTesting, SecondaryTarget: store.SecondaryTarget,
		}
	}
	return request
}

type clusterReply struct {
	ID                string `json:"id"`
	Name              string `json:"name"`
	NQN               string `json:"nqn"`
	Secret            string `json:"secret"`
	Status            string `json:"status"`
	Rebalancing       bool   `json:"is_re_balancing"`
	Data              int    `json:"distr_ndcs"`
	Parity            int    `json:"distr_npcs"`
	MaxFaultTolerance int    `json:"max_fault_tolerance"`
	HA                bool   `json:"ha"`
	NodeAffinity      bool   `json:"node_affinity"`
	AntiAffinity      bool   `json:"anti_affinity"`
	FailureDomains    bool   `json:"enable_failure_domain"`
	CapWarn           int    `json:"utilization_warning"`
	CapCrit           int    `json:"utilization_critical"`
	ProvCapWarn       int    `json:"provisioned_capacity_warning"`
	ProvCapCrit       int    `json:"provisioned_capacity_critical"`
}

func (r clusterReply) plain() storage.Cluster {
	return storage.Cluster{
		ID: r.ID, Name: r.Name, NQN: r.NQN, Secret: storage.Secret(r.Secret),
		Status: storage.ClusterStatus(r.Status), Rebalancing: r.Rebalancing,
		Data: r.Data, Parity: r.Parity, MaxFaultTolerance: r.MaxFaultTolerance, HA: r.HA,
		NodeAffinity: r.NodeAffinity, AntiAffinity: r.AntiAffinity, FailureDomains: r.FailureDomains,
		Warning:  storage.Threshold{Used: r.CapWarn, Provisioned: r.ProvCapWarn},
		Critical: storage.Threshold{Used: r.CapCrit, Provisioned: r.ProvCapCrit},
	}
}

type capacityReply struct {
	Total int64 `json:"size_total"`
	Used  int64 `json:"size_used"`
}

// RealignCluster queues the work that fits the data to where the volumes are now. A repeat adds
// nothing while that work is open.
func (c *Client) RealignCluster(ctx context.Context, cluster string) error {
	return c.call(ctx, http.MethodPost, clusterRoute("{}/rebalance", cluster), nil, nil)
}
