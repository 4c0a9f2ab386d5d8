// Package modules lists Rowmill's built-in sources and transformations.
package modules

import (
	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/modules/internal/act"
	"github.com/rowmill/rowmill/modules/internal/assert"
	"github.com/rowmill/rowmill/modules/internal/cluster"
	"github.com/rowmill/rowmill/modules/internal/credit"
	"github.com/rowmill/rowmill/modules/internal/dedup"
	"github.com/rowmill/rowmill/modules/internal/enrich"
	"github.com/rowmill/rowmill/modules/internal/experience"
	"github.com/rowmill/rowmill/modules/internal/failure"
	"github.com/rowmill/rowmill/modules/internal/judge"
	"github.com/rowmill/rowmill/modules/internal/reward"
	"github.com/rowmill/rowmill/modules/internal/rollouts"
	"github.com/rowmill/rowmill/modules/internal/sample"
	"github.com/rowmill/rowmill/modules/internal/scan"
	"github.com/rowmill/rowmill/modules/internal/shape"
	"github.com/rowmill/rowmill/modules/internal/source"
	"github.com/rowmill/rowmill/modules/internal/text"
	"github.com/rowmill/rowmill/modules/internal/trajectory"
)

// All returns the built-in modules other than sinks, in the order in which the reference lists them.
func All() []dag.Module {
	return []dag.Module{
		// Files and databases.
		source.Read(),
		source.ReadPostgres(),

		// Trajectories.
		source.ReadTraces(),
		trajectory.Assemble(),
		source.ReadChats(),
		trajectory.Outcomes(),

		// Shaping.
		shape.Filter(),
		shape.Project(),
		shape.Extend(),
		shape.SQL(),
		shape.Window(),
		assert.Module(),

		// Text.
		text.Redact(),
		text.Stats(),
		scan.Module(),

		// Duplicates and contamination.
		dedup.Exact(),
		dedup.MinHash(),
		dedup.Semantic(),
		dedup.Decontaminate(),

		// Models.
		enrich.LLM(),
		enrich.Agent(),
		enrich.Embed(),

		// Evaluation.
		judge.Evaluate(),
		judge.ReadReviews(),

		// Failures.
		failure.Stalls(),
		failure.Attribute(),

		// Experience.
		experience.Cases(),
		experience.Mine(),
		experience.SkillCurriculum(),
		experience.WithdrawSkills(),
		experience.Reveal(),

		// Profiles.
		experience.Profile(),
		experience.ReadProfiles(),

		// Rewards.
		reward.Module(),
		reward.Check(),
		credit.Advantage(),
		rollouts.Module(),
		rollouts.Features(),

		// Policies.
		act.Module(),

		// Sampling.
		cluster.Module(),
		sample.Sample(),
		sample.Split(),
	}
}
