package pipelines

import (
	"slices"

	"github.com/rowmill/rowmill/internal/engine"
	"github.com/rowmill/rowmill/llm"
)

// Spend is what was asked of one of a spec's models.
type Spend struct {
	// Step is who asked. It is empty in a [Record], where the place of the Spend says that.
	Step string `json:"step,omitempty"`

	Role  string `json:"role"`
	Model string `json:"model"`
	llm.Usage
}

func spendsOf(counted []engine.Spend) []Spend {
	spends := make([]Spend, len(counted))
	for i, spend := range counted {
		spends[i] = Spend(spend)
	}

	return spends
}

// byRole adds up the spends of steps.
func byRole(spends []Spend) (sums []Spend) {
	for _, spend := range spends {
		at := slices.IndexFunc(sums, func(sum Spend) bool { return sum.Role == spend.Role })
		if at < 0 {
			at, sums = len(sums), append(sums, Spend{Role: spend.Role, Model: spend.Model})
		}

		sums[at].Usage = sums[at].Plus(spend.Usage)
	}

	return sums
}
