package evaluator

import (
	"time"

	"github.com/rowmill/rowmill/specs"
)

// Demands are what a model judge must show in a calibration, and how long that holds.
type Demands struct {
	MinKappa       float64 `spec:"min_kappa" min:"0" max:"1" doc:"The least kappa against the reference labels."`
	MinSensitivity float64 `spec:"min_sensitivity" min:"0" max:"1" doc:"The least share of good rows that it passes."`
	MinSpecificity float64 `spec:"min_specificity" min:"0" max:"1" doc:"The least share of bad rows that it finds."`
	MinRows        int     `spec:"min_rows" min:"1" doc:"The fewest good rows in the reference, and the fewest bad ones."`

	ValidFor specs.Duration `spec:"valid_for" doc:"How long a calibration holds."`
}

func usualDemands() Demands {
	return Demands{MinKappa: 0.6, MinRows: 10, ValidFor: specs.Duration(90 * 24 * time.Hour)}
}
