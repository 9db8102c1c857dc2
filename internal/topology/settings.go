package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ballast-storage/ballast/api/v1alpha1"
)

// Settings returns what is in force on a worker: the set's settings under the worker's entry in
// nodeConfigs or, without one, under a StorageNode's own overrides.
func Settings(set *v1alpha1.StorageNodeSet, worker string, own *v1alpha1.NodeOverrides) v1alpha1.NodeOverrides {
	over, configured := set.Spec.NodeConfigs[worker]
	if !configured && own != nil {
		over = *own
	}
	base := set.Spec.NodeSettings
	if len(over.PCIeAllowList)+len(over.PCIeDenyList) > 0 {
		// The two lists exclude each other, so either one overrides both.
		base.PCIeAllowList, base.PCIeDenyList = over.PCIeAllowList, over.PCIeDenyList
	}
	if len(over.DeviceNames) > 0 {
		base.DeviceNames = over.DeviceNames
	}
	if domain, ok := set.Spec.NodeFailureDomains[worker]; ok && over.FailureDomain == nil {
		over.FailureDomain = &domain
	}
	return v1alpha1.NodeOverrides{FailureDomain: over.FailureDomain, NodeSettings: v1alpha1.NodeSettings{
		SPDKImage:                cmp.Or(over.SPDKImage, base.SPDKImage),
		SPDKProxyImage:           cmp.Or(over.SPDKProxyImage, base.SPDKProxyImage),
		SPDKSystemMemory:         cmp.Or(over.SPDKSystemMemory, base.SPDKSystemMemory),
		JournalManager:           cmp.Or(over.JournalManager, base.JournalManager),
		PCIeAllowList:            fullAddresses(base.PCIeAllowList),
		PCIeDenyList:             fullAddresses(base.PCIeDenyList),
		PCIeModel:                cmp.Or(over.PCIeModel, base.PCIeModel),
		DriveSizeRange:           strings.Join(strings.Fields(cmp.Or(over.DriveSizeRange, base.DriveSizeRange)), ""),
		DeviceNames:              base.DeviceNames,
		EnableCPUTopology:        cmp.Or(over.EnableCPUTopology, base.EnableCPUTopology),
		ReservedSystemCPU:        cmp.Or(over.ReservedSystemCPU, base.ReservedSystemCPU),
		SkipKubeletConfiguration: cmp.Or(over.SkipKubeletConfiguration, base.SkipKubeletConfiguration),
		UbuntuHost:               cmp.Or(over.UbuntuHost, base.UbuntuHost),
		Expand:                   cmp.Or(over.Expand, base.Expand),
	}}
}

// fullAddresses spells PCIe addresses as the kernel does. A deny list spelt otherwise would match
// nothing, and the device would be formatted.
func fullAddresses(addresses []string) []string {
	var full []string
	for _, address := range addresses {
		if strings.Count(address, ":") == 1 {
			address = "0000:" + address
		}
		full = append(full, strings.ToLower(address))
	}
	return full
}

// Record lists, as field=value, the settings that the backend was given once and for all.
type Record []string

// Put adds a value, unless it is the zero value.
func Put[T comparable](record *Record, field string, value T) {
	var zero T
	if value != zero {
		*record = append(*record, fmt.Sprintf("%s=%v", field, value))
	}
}

// Changed names the fields that differ between two records.
func Changed(before, now Record) []string {
	var fields []string
	for _, entry := range slices.Concat(before, now) {
		if !slices.Contains(before, entry) || !slices.Contains(now, entry) {
			field, _, _ := strings.Cut(entry, "=")
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
