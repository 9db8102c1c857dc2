package cluster

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/simplyblock"
	"github.com/ballast-storage/ballast/internal/storage"
	"github.com/ballast-storage/ballast/internal/topology"
)

const maxPort = 65535

var bareNumber = regexp.MustCompile(`^\s*[\d.]+\s*$`)

// desired turns a spec into a request, but for the backup store's credentials.
func desired(cluster *v1alpha1.StorageCluster) (simplyblock.NewCluster, error) {
	var problems topology.Problems
	spec := cluster.Spec
	problems.Label("metadata.name", manifest.NodeType(cluster.Name))
	hugePages := spec.MaxHugePagesSize
	if bareNumber.MatchString(hugePages) {
		hugePages += "G"
	}
	port := func(field string, value *int32) int {
		number := int(ptr.Deref(value, 0))
		if number < 0 || number > maxPort {
			problems.Addf("spec."+field, "%d is not a port; use 1 to %d", number, maxPort)
		}
		return number
	}
	stripe := ptr.Deref(spec.Stripe, v1alpha1.Stripe{})
	want := simplyblock.NewCluster{
		Owner: simplyblock.Owner{Namespace: cluster.Namespace, Name: cluster.Name},
		Data:  int(ptr.Deref(stripe.DataChunks, 1)), Parity: int(ptr.Deref(stripe.ParityChunks, 1)),
		MaxSubsystems: int(spec.MaxSubsystemCount), SPDKCores: int(spec.VCPUCount),
		HugePages:    problems.Size("spec.maxHugePagesSize", hugePages),
		Warning:      threshold(&problems, "spec.warningThreshold", spec.WarningThreshold),
		Critical:     threshold(&problems, "spec.criticalThreshold", spec.CriticalThreshold),
		NodeAffinity: ptr.Deref(spec.EnableNodeAffinity, false), FailureDomains: ptr.Deref(spec.EnableFailureDomains, false),
		Fabric: spec.FabricType, ClientDataNIC: spec.ClientDataIfname,
		NVMfBasePort: port("nvmfBasePort", spec.NVMfBasePort), RPCBasePort: port("rpcBasePort", spec.RPCBasePort),
		SNodeAPIPort: port("snodeApiPort", spec.SNodeAPIPort),
		VaultURL:     ptr.Deref(spec.HashicorpVaultSettings, v1alpha1.VaultSettings{}).BaseURL,
	}
	if strings.HasPrefix(want.VaultURL, "http:") {
		problems.Addf("spec.hashicorpVaultSettings.baseURL",
			"the backend takes only https; create the StorageCluster again with an https URL")
	}
	if backup := spec.Backup; backup != nil {
		want.Backup = &simplyblock.BackupStore{
			Endpoint: backup.LocalEndpoint, SnapshotBackups: backup.SnapshotBackups, WithCompression: backup.WithCompression,
			LocalTesting: backup.LocalTesting, SecondaryTarget: backup.SecondaryTarget,
		}
	}
	return want, problems.Err()
}

func threshold(problems *topology.Problems, field string, spec *v1alpha1.CapacityThreshold) storage.Threshold {
	if spec == nil {
		return storage.Threshold{}
	}
	t := storage.Threshold{Used: int(ptr.Deref(spec.Capacity, 0)), Provisioned: int(ptr.Deref(spec.ProvisionedCapacity, 0))}
	if t.Used < 0 || t.Used > 100 {
		problems.Addf(field+".capacity", "is %d; use a percentage up to 100", t.Used)
	}
	if t.Provisioned < 0 {
		problems.Addf(field+".provisionedCapacity", "is %d; use a percentage above 0", t.Provisioned)
	}
	return t
}

// record lists the settings that cannot be read back from the backend.
func record(cluster *v1alpha1.StorageCluster, want simplyblock.NewCluster) topology.Record {
	var r topology.Record
	topology.Put(&r, "vcpuCount", want.SPDKCores)
	topology.Put(&r, "maxSubsystemCount", want.MaxSubsystems)
	topology.Put(&r, "maxHugePagesSize", want.HugePages)
	topology.Put(&r, "fabricType", want.Fabric)
	topology.Put(&r, "clientDataIfname", want.ClientDataNIC)
	topology.Put(&r, "nvmfBasePort", want.NVMfBasePort)
	topology.Put(&r, "rpcBasePort", want.RPCBasePort)
	topology.Put(&r, "snodeApiPort", want.SNodeAPIPort)
	topology.Put(&r, "hashicorpVaultSettings", want.VaultURL)
	if cluster.Spec.Backup != nil {
		backup, _ := json.Marshal(cluster.Spec.Backup) //nolint:errchkjson // Plain data.
		topology.Put(&r, "backup", manifest.Fingerprint(string(backup)))
	}
	return r
}

// ineffective names the fields of the spec that have no effect.
func ineffective(cluster *v1alpha1.StorageCluster, want simplyblock.NewCluster, have storage.Cluster) []string {
	var notes topology.Problems
	const fixed = "the backend takes it only when it creates the cluster"
	for _, field := range topology.Changed(cluster.Status.CreatedWith, record(cluster, want)) {
		notes.Addf("spec."+field, "was changed, but %s", fixed)
	}
	differs := func(t, in storage.Threshold) bool {
		usedDiffers := t.Used != 0 && t.Used != in.Used
		provisionedDiffers := t.Provisioned != 0 && t.Provisioned != in.Provisioned
		return usedDiffers || provisionedDiffers
	}
	percents := func(t storage.Threshold) string {
		return fmt.Sprintf("%d%% used and %d%% provisioned", t.Used, t.Provisioned)
	}
	spec := cluster.Spec
	stripeDiffers := want.Data != have.Data || want.Parity != have.Parity
	domainsDiffer := want.FailureDomains != have.FailureDomains
	for _, check := range []struct {
		field   string
		differs bool
		inForce string
	}{
		{"stripe", spec.Stripe != nil && stripeDiffers, fmt.Sprintf("%d+%d", have.Data, have.Parity)},
		{"warningThreshold", differs(want.Warning, have.Warning), percents(have.Warning)},
		{"criticalThreshold", differs(want.Critical, have.Critical), percents(have.Critical)},
		{"enableNodeAffinity", spec.EnableNodeAffinity != nil && want.NodeAffinity != have.NodeAffinity, fmt.Sprint(have.NodeAffinity)},
		{"enableFailureDomains", spec.EnableFailureDomains != nil && domainsDiffer, fmt.Sprint(have.FailureDomains)},
	} {
		if check.differs {
			notes.Addf("spec."+check.field, "stays %s, since %s", check.inForce, fixed)
		}
	}
	if restarts, capped := workerRestarts(spec, have); capped {
		notes.Addf("spec.maxConcurrentWorkerRestarts", "is capped at %d, the cluster's fault tolerance", restarts)
	}
	return append(notes, unsupported(spec)...)
}

// workerRestarts returns the maxConcurrentWorkerRestarts in force. A whole failure domain can go at
// once, however many workers it has.
func workerRestarts(spec v1alpha1.StorageClusterSpec, have storage.Cluster) (restarts int32, capped bool) {
	asked, tolerance := ptr.Deref(spec.MaxConcurrentWorkerRestarts, 1), int32(have.MaxFaultTolerance)
	if tolerance > 0 && !have.FailureDomains && asked > tolerance {
		return tolerance, true
	}
	return asked, false
}

// unsupported names the fields that Ballast ignores, whatever the backend has.
func unsupported(spec v1alpha1.StorageClusterSpec) []string {
	notes := legacyFields(spec)
	migration := ptr.Deref(spec.VolumeMigrationSettings, v1alpha1.VolumeMigrationSettings{})
	_, invalid := topology.RebalancingOf(spec.VolumeAutoPlacement)
	notes = append(notes, invalid...)
	if _, err := migration.DataRealignment.Period(); err != nil {
		notes.Addf("spec.volumeMigrationSettings.dataRealignment.interval", "%v", err)
	}
	if migration.RebalancerImage != "" {
		notes.Addf("spec.volumeMigrationSettings.rebalancerImage", "Ballast's Jobs run Ballast's own image")
	}
	return notes
}
