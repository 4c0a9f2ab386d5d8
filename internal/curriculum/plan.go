package curriculum

import (
	"crypto/sha256"
	"encoding/hex"
)

// PlanFile is the attachment of a curriculum's dataset that holds its [Plan], as JSON.
const PlanFile = "curriculum.json"

// Plan says until when each tenant keeps each skill. Erasure does not reach it, so it has no tenant's id.
type Plan struct {
	Stages int `json:"stages"`

	// Tenants gives, by a hash of the tenant and by skill, the last stage that keeps it, or 0.
	Tenants map[string]map[string]int `json:"tenants"`
}

// NewPlan returns a plan without tenants.
func NewPlan(stages int) *Plan { return &Plan{Stages: stages, Tenants: map[string]map[string]int{}} }

// Add enters a tenant's [Schedule].
func (p *Plan) Add(tenant string, placings []Placing) {
	last := map[string]int{}

	for _, placing := range placings {
		if placing.Status == Kept {
			last[placing.Skill] = placing.Stage
		} else if placing.Stage == 1 {
			last[placing.Skill] = 0
		}
	}

	p.Tenants[hashOf(tenant)] = last
}

// Withdrawn returns those of the skills that a stage does not keep for a tenant, or false if the plan lacks the tenant.
func (p *Plan) Withdrawn(tenant string, stage int, skills []string) (withdrawn []string, known bool) {
	last, known := p.Tenants[hashOf(tenant)]

	for _, name := range skills {
		if last[name] < stage {
			withdrawn = append(withdrawn, name)
		}
	}

	return withdrawn, known
}

func hashOf(tenant string) string {
	sum := sha256.Sum256([]byte(tenant))

	return hex.EncodeToString(sum[:])
}
