package backend

import (
	"cmp"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	targetVolume = "lvol"
	targetPool   = "pool"
)

type policy struct {
	policyView
	maxAge time.Duration
	tiers  []tier // shortest interval first
}

type policyView struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	Versions int    `json:"max_versions"`
	Age      string `json:"max_age"`
	Schedule string `json:"backup_schedule"`
	Status   string `json:"status"`
}

func (p *policy) view() policyView { return p.policyView }

type tier struct {
	interval time.Duration
	count    int
}

type attachment struct {
	id     string
	policy *policy
}

var (
	ageForm  = regexp.MustCompile(`^(\d{1,9})([mhdw])$`)
	ageUnits = map[string]time.Duration{"m": time.Minute, "h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

func parseAge(text string) (time.Duration, *response) {
	parts := ageForm.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return 0, badRequest("Invalid age format: %s. Use <number><m|h|d|w> e.g. 2d, 12h, 1w", text)
	}
	count, _ := strconv.Atoi(parts[1]) // The form admits only numbers.
	unit := ageUnits[parts[2]]
	return time.Duration(min(count, int(math.MaxInt64/unit))) * unit, nil
}

func parseSchedule(text string) ([]tier, *response) {
	var tiers []tier
	for pair := range strings.FieldsSeq(text) {
		age, number, _ := strings.Cut(pair, ",")
		count, err := strconv.Atoi(number)
		if err != nil || count < 1 {
			return nil, badRequest("Invalid schedule tier: %s. Use <interval>,<count> e.g. 15m,4", pair)
		}
		interval, refusal := parseAge(age)
		if refusal != nil {
			return nil, refusal
		}
		if slices.ContainsFunc(tiers, func(t tier) bool { return t.interval == interval }) {
			return nil, badRequest("Schedule tier intervals must be strictly increasing")
		}
		tiers = append(tiers, tier{interval, count})
	}
	slices.SortFunc(tiers, func(x, y tier) int { return cmp.Compare(x.interval, y.interval) })
	return tiers, nil
}

func (b *Backend) listPolicies(c *call) *response { return listOf(c.cluster.policies, (*policy).view) }

func (b *Backend) createPolicy(c *call) *response {
	var params struct {
		Name     string  `json:"name" required:"true"`
		Versions *int    `json:"versions"`
		Age      *string `json:"age"`
		Schedule *string `json:"schedule"`
	}
	refusal := c.decode(&params)
	if refusal != nil {
		return refusal
	}
	p := &policy{policyView: policyView{
		ID: b.newID(), Name: params.Name, Status: "active",
		Versions: valueOf(params.Versions), Age: valueOf(params.Age), Schedule: valueOf(params.Schedule),
	}}
	if p.Age != "" {
		if p.maxAge, refusal = parseAge(p.Age); refusal != nil {
			return refusal
		}
	}
	switch p.tiers, refusal = parseSchedule(p.Schedule); {
	case refusal != nil:
		return refusal
	case p.Versions <= 0 && p.maxAge == 0 && len(p.tiers) == 0:
		return badRequest("At least one of --versions, --age, or --schedule must be specified")
	case slices.ContainsFunc(c.cluster.policies, func(other *policy) bool { return other.Name == p.Name }):
		return badRequest("Policy name already exists: %s", p.Name)
	}
	c.cluster.policies = append(c.cluster.policies, p)
	b.effect("policy.create")
	return empty(http.StatusCreated).with("X-Policy-Id", p.ID)
}

func (b *Backend) deletePolicy(c *call) *response {
	c.cluster.policies = without(c.cluster.policies, c.policy)
	for _, p := range c.cluster.pools {
		p.attachments.remove(c.policy)
		for _, v := range p.volumes {
			v.attachments.remove(c.policy)
		}
	}
	b.effect("policy.delete")
	return empty(http.StatusNoContent)
}

// attachments are the policies of one pool or volume.
type attachments []*attachment

func (all attachments) of(p *policy) *attachment {
	return find(all, func(a *attachment) bool { return a.policy == p })
}

func (all *attachments) remove(p *policy) { *all = without(*all, all.of(p)) }

// policy returns the one in force, or nil. Among several, the random ids decide.
func (v *volume) policy() *policy {
	for _, all := range []attachments{v.attachments, v.pool.attachments} {
		if len(all) > 0 {
			return slices.MinFunc(all, func(x, y *attachment) int { return cmp.Compare(x.id, y.id) }).policy
		}
	}
	return nil
}

// attachTarget returns the attachments of the pool or volume that the call's body names.
func (b *Backend) attachTarget(c *call) (*attachments, *response) {
	var params struct {
		Type string `json:"target_type" required:"true"`
		ID   string `json:"target_id" required:"true"`
	}
	if refusal := c.decode(&params); refusal != nil {
		return nil, refusal
	}
	switch params.Type {
	case targetVolume:
		if !b.lookUp(c, "volume_id", params.ID) {
			return nil, pathParam{"volume_id", params.ID}.missing()
		}
		return &c.volume.attachments, nil
	case targetPool:
		if !b.lookUp(c, "pool_id", params.ID) {
			return nil, pathParam{"pool_id", params.ID}.missing()
		}
		return &c.pool.attachments, nil
	}
	return nil, badRequest("Invalid target_type: %s. Use 'pool' or 'lvol'", params.Type)
}

// attachPolicy does not replace a policy that is attached already.
func (b *Backend) attachPolicy(c *call) *response {
	target, refusal := b.attachTarget(c)
	if refusal != nil {
		return refusal
	}
	if target.of(c.policy) == nil {
		*target = append(*target, &attachment{b.newID(), c.policy})
		b.effect("policy.attach")
	}
	return &response{status: http.StatusCreated, body: struct {
		ID string `json:"attachment_id"`
	}{target.of(c.policy).id}}
}

func (b *Backend) detachPolicy(c *call) *response {
	target, refusal := b.attachTarget(c)
	if refusal != nil {
		return refusal
	}
	if target.of(c.policy) == nil {
		return badRequest("Attachment not found")
	}
	target.remove(c.policy)
	b.effect("policy.detach")
	return empty(http.StatusNoContent)
}
