// Package sinks lists Rowmill's built-in sinks.
package sinks

import (
	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/sinks/internal/appraise"
	"github.com/rowmill/rowmill/sinks/internal/dataset"
	"github.com/rowmill/rowmill/sinks/internal/postgres"
	"github.com/rowmill/rowmill/sinks/internal/preference"
	"github.com/rowmill/rowmill/sinks/internal/rl"
	"github.com/rowmill/rowmill/sinks/internal/safeppo"
	"github.com/rowmill/rowmill/sinks/internal/sft"
)

// All returns the built-in sinks, in the order in which the reference lists them.
func All() []dag.Module {
	return []dag.Module{
		dataset.Module(),
		sft.Module(),
		preference.Module(),
		rl.Module(),
		safeppo.Module(),
		appraise.Module(),
		postgres.Module(),
	}
}
