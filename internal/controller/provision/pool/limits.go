package pool

import (
	"strings"

	"github.com/ballast-storage/ballast/internal/bytesize"
	"github.com/ballast-storage/ballast/internal/storage"
)

const (
	fieldCapacity   = "spec.capacityLimit"
	fieldVolumeSize = "spec.logicalVolumeMaxSize"
)

// qosLimit is one of the four limits of a QoS.
type qosLimit struct {
	field string
	in    func(*storage.QoS) *int
}

var qosLimits = []qosLimit{
	{"spec.qos.iops", func(q *storage.QoS) *int { return &q.IOPS }},
	{"spec.qos.throughput.readWrite", func(q *storage.QoS) *int { return &q.ReadWriteMB }},
	{"spec.qos.throughput.read", func(q *storage.QoS) *int { return &q.ReadMB }},
	{"spec.qos.throughput.write", func(q *storage.QoS) *int { return &q.WriteMB }},
}

func limited(qos storage.QoS) bool { return qos != storage.QoS{} }

// planLimits goes from the limits that are wanted to those that can be sent without harm.
func (p *plan) planLimits(want desiredPool, volumes []storage.Volume) {
	p.limits = want.Limits
	p.keepWhatCannotChange(volumes)
	p.keepAdopted(want)
	p.protectVolumeSizeLimit()
	// The backend sends QoS only to nodes that hold a volume of the pool.
	if len(volumes) > 0 {
		p.protectQoS()
	}
}

func (p *plan) keepWhatCannotChange(volumes []storage.Volume) {
	next, have := &p.limits, p.have.PoolLimits
	var provisioned int64
	for _, volume := range volumes {
		provisioned += volume.Size
	}
	if next.MaxSize > 0 && next.MaxSize < provisioned {
		next.MaxSize = have.MaxSize
		p.notes.Addf(fieldCapacity, "is below the %s that the pool's volumes take, so the old limit stays",
			bytesize.Format(provisioned))
	}
	if next.VolumeMaxSize > 0 && next.VolumeMaxSize != have.VolumeMaxSize {
		next.VolumeMaxSize = have.VolumeMaxSize
		p.notes.Addf(fieldVolumeSize,
			"stays %d bytes (0 is unlimited), since the backend takes it only when it creates the pool",
			have.VolumeMaxSize)
	}
	if limited(next.QoS) && !limited(have.QoS) {
		next.QoS = have.QoS
		p.notes.Addf("spec.qos",
			"is not applied, since a pool that gets QoS after its creation never makes a volume again; use a "+
				"new pool, or limit each new volume in spec.storageClassParameters")
	}
	for _, limit := range qosLimits {
		if value, old := limit.in(&next.QoS), *limit.in(&have.QoS); *value < old {
			*value = old
			p.notes.Addf(limit.field,
				"stays %d, since the backend can raise a limit but neither lower nor lift it", old)
		}
	}
}

// protectVolumeSizeLimit holds back an update that leaves the capacity unlimited. The backend would
// lift the limit on each volume with it, for good.
func (p *plan) protectVolumeSizeLimit() {
	next, have := &p.limits, p.have.PoolLimits
	if !p.update() || next.VolumeMaxSize == 0 || next.MaxSize > 0 {
		return
	}
	p.notes.Addf(strings.Join(p.changedFields(), ", "),
		"held back, since an update without a capacity limit would lift %s; set %s, however high, or remove "+
			"%[1]s", fieldVolumeSize, fieldCapacity)
	*next = have
}

// protectQoS holds back an update that leaves a QoS limit as it is. The backend refuses an equal
// value, and lifts a limit that is left out while its record still shows it.
func (p *plan) protectQoS() {
	var unraised []string
	for _, limit := range qosLimits {
		if old := *limit.in(&p.have.QoS); old > 0 && *limit.in(&p.limits.QoS) == old {
			unraised = append(unraised, limit.field)
		}
	}
	if !p.update() || len(unraised) == 0 {
		return
	}
	p.notes.Addf(strings.Join(p.changedFields(), ", "),
		"held back, since an update lifts each QoS limit that it does not raise; also raise %s, if only by 1",
		strings.Join(unraised, " and "))
	p.limits = p.have.PoolLimits
}

func (p *plan) changedFields() []string {
	var fields []string
	if p.limits.MaxSize != p.have.MaxSize {
		fields = append(fields, fieldCapacity)
	}
	if p.limits.VolumeMaxSize != p.have.VolumeMaxSize {
		fields = append(fields, fieldVolumeSize)
	}
	for _, limit := range qosLimits {
		if *limit.in(&p.limits.QoS) != *limit.in(&p.have.QoS) {
			fields = append(fields, limit.field)
		}
	}
	return fields
}
