package topology

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/ballast-storage/ballast/api/v1alpha1"
	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/manifest"
	"github.com/ballast-storage/ballast/internal/status"
)

// MinJournalCopies is the fewest journal copies that any cluster takes.
const MinJournalCopies = 3

var (
	pcieAddress  = regexp.MustCompile(`(?i)^([0-9a-f]{4,5}:)?[0-9a-f]{2}:[01][0-9a-f]\.[0-7]$`)
	deviceName   = regexp.MustCompile(`^[\w./:-]+$`)
	cpuList      = regexp.MustCompile(`^\d+(-\d+)?(,\d+(-\d+)?)*$`)
	socketNumber = regexp.MustCompile(`^(0|[1-9]\d{0,2})$`)
	// The backend pastes an image into the YAML of a pod, so nothing else may pass for one.
	imageName   = regexp.MustCompile(`^[A-Za-z0-9][\w./:@-]*$`)
	taggedImage = regexp.MustCompile(`:[^/:]+$`)
)

// Problems collects what is wrong with a spec. Each entry starts with the field's path.
type Problems []string

// Addf records a problem with a field.
func (p *Problems) Addf(field, format string, args ...any) {
	*p = append(*p, field+": "+fmt.Sprintf(format, args...))
}

// Size parses a size, or records why it cannot.
func (p *Problems) Size(field, text string) int64 {
	size, err := bytesize.Parse(text)
	if err != nil {
		p.Addf(field, "%v", err)
	}
	return size
}

// Label records a problem if value, which is made from the field, cannot be a label's value.
func (p *Problems) Label(field, value string) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		p.Addf(field, "%q must fit in a label; use a name of letters, digits, dots and dashes that keeps it within 63 characters", value)
	}
}

// Err returns nil, or an error that names every problem.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	return status.Stalled(v1alpha1.ReasonInvalidSpec, "%s", strings.Join(p, "; "))
}

// ValidateSet checks what the schema does not.
func ValidateSet(set *v1alpha1.StorageNodeSet) error {
	var p Problems
	p.Label("metadata.name", set.Name)
	p.Label("spec.clusterName", manifest.NodeType(set.Spec.ClusterName))
	for _, worker := range set.Spec.WorkerNodes {
		if len(validation.IsDNS1123Subdomain(worker)) > 0 {
			p.Addf("spec.workerNodes", "%q cannot be the name of a Node; copy it from kubectl get nodes", worker)
		}
	}
	for i, socket := range set.Spec.SocketsToUse {
		if !socketNumber.MatchString(socket) || slices.Index(set.Spec.SocketsToUse, socket) != i {
			p.Addf("spec.socketsToUse", "%q is repeated or not a socket number; list each number once, such as \"0\" and \"1\"", socket)
		}
	}
	if n := set.Spec.NodesPerSocket; n != nil && *n != 1 && *n != 2 {
		p.Addf("spec.nodesPerSocket", "is %d; the storage-node image takes only 1 or 2", *n)
	}
	if problems := validation.IsQualifiedName(ZoneLabel(set)); len(problems) > 0 {
		p.Addf("spec.failureDomainLabel", "%q is no label key; write it like %s", ZoneLabel(set), corev1.LabelTopologyZone)
	}
	if replacement := set.Spec.Replacement; replacement != nil {
		if _, err := metav1.LabelSelectorAsSelector(&replacement.WorkerSelector); err != nil {
			p.Addf("spec.replacement.workerSelector", "%v; write it as any Kubernetes label selector", err)
		}
	}
	p.settings("spec", set.Spec.NodeSettings)
	for _, worker := range slices.Sorted(maps.Keys(set.Spec.NodeConfigs)) {
		p.settings("spec.nodeConfigs["+worker+"]", set.Spec.NodeConfigs[worker].NodeSettings)
	}
	return p.Err()
}

// ValidateOverrides checks a StorageNode's own overrides.
func ValidateOverrides(overrides *v1alpha1.NodeOverrides) error {
	var p Problems
	if overrides != nil {
		p.settings("spec.overrides", overrides.NodeSettings)
	}
	return p.Err()
}

func (p *Problems) settings(path string, s v1alpha1.NodeSettings) {
	const address = "a PCIe address; write it like 0000:01:00.0"
	p.match(path+".pcieAllowList", pcieAddress, address, s.PCIeAllowList...)
	p.match(path+".pcieDenyList", pcieAddress, address, s.PCIeDenyList...)
	p.match(path+".deviceNames", deviceName, "a device name; write it like nvme0n1", s.DeviceNames...)
	if len(s.PCIeAllowList) > 0 && len(s.PCIeDenyList) > 0 {
		p.Addf(path+".pcieDenyList", "cannot be combined with pcieAllowList; keep one of them")
	}
	if strings.ContainsFunc(s.PCIeModel, unicode.IsControl) {
		p.Addf(path+".pcieModel", "%q holds a control character; write the model on one line", s.PCIeModel)
	}
	if s.ReservedSystemCPU != "" {
		p.match(path+".reservedSystemCPU", cpuList, "a list of CPUs; write it like 0,1 or 0-3", s.ReservedSystemCPU)
	}
	if s.SPDKImage != "" {
		p.match(path+".spdkImage", imageName, "an image; write it like simplyblock/spdk:26.3", s.SPDKImage)
	}
	if s.SPDKProxyImage != "" {
		p.match(path+".spdkProxyImage", imageName, "an image; write it like simplyblock/simplyblock:26.3", s.SPDKProxyImage)
		p.match(path+".spdkProxyImage", taggedImage, "an image with a tag, which the backend needs", s.SPDKProxyImage)
	}
	if s.DriveSizeRange != "" {
		p.sizeRange(path+".driveSizeRange", s.DriveSizeRange)
	}
	if journal := s.JournalManager; journal != nil {
		if n := journal.Count; n != nil && *n < MinJournalCopies {
			p.Addf(path+".journalManager.count", "is %d; set it to %d or more, or leave it out", *n, MinJournalCopies)
		}
		if n := ptr.Deref(journal.PercentPerDevice, 0); n < 0 || n > 100 {
			p.Addf(path+".journalManager.percentPerDevice", "is %d; set it between 0 and 100", n)
		}
	}
}

func (p *Problems) match(field string, pattern *regexp.Regexp, expected string, values ...string) {
	for _, value := range values {
		if !pattern.MatchString(value) {
			p.Addf(field, "%q is not %s", value, expected)
		}
	}
}

func (p *Problems) sizeRange(field, text string) {
	from, to, _ := strings.Cut(text, "-")
	low, lowErr := bytesize.Parse(from)
	high, highErr := bytesize.Parse(to)
	if lowErr != nil || highErr != nil || strings.TrimSpace(from) == "" || high == 0 || low > high {
		p.Addf(field, "%q is not a range of sizes; write the smaller one first, like 100G-2T", text)
	}
}
