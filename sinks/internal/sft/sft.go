// Package sft is the sink that exports trajectories for supervised fine-tuning.
package sft

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/about"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/intake"
	"github.com/rowmill/rowmill/sinks/internal/output"
	"github.com/rowmill/rowmill/sinks/internal/tokenize"
	"github.com/rowmill/rowmill/specs"
)

// Module returns the sink.
func Module() dag.Module {
	return dag.Module{
		Name:    "sft",
		Summary: "Exports verified trajectories for supervised fine-tuning, with loss only on what went right.",
		Doc: "By default a trajectory is verified if its outcome is `root_complete` or `accepted`, from " +
			"`business_system`, `verifier` or `human`. Others are dropped as `unverified`.\n\n" +
			"Each message that carries loss is trained once, after exactly the context that the model saw. A " +
			"trajectory without such a message is dropped as `nothing_to_train`, or as `content_withheld` if its " +
			"reader kept no text. A `split` column picks the shard; `tune` and null go to `train`. " +
			"A row that the format cannot hold exactly is dropped as `unsupported_mask`, `unsupported_turns` or " +
			"`unsupported_value`. [Training](training.md) has the loss rules and the formats.",
		Example: "name: support_sft\nformat: tokens\ntokenizer: ./tokenizer\nmax_tokens: 32768",
		Options: func() dag.Options {
			return &options{Options: output.For("training"), Format: "openai", tokenOptions: tokenize.Defaults()}
		},
	}
}

// tokenOptions lets the options embed two types named Options.
type tokenOptions = tokenize.Options

type options struct {
	output.Options

	Format string `spec:"format" enum:"openai,tokens,trl,axolotl,swift,sharegpt" doc:"The layout of the samples."`

	Verified specs.Expr `spec:"verified" doc:"Which trajectories to export, instead of the default rule."`

	intake.Judging

	CutAt string `spec:"cut_at" enum:"untrained,turn" doc:"For trl and sharegpt: where to cut a sample into lines."`

	intake.Reading
	tokenOptions
}

func (o *options) Plan(ctx context.Context, p dag.Planner) (dag.Shape, error) {
	e := &exporter{verdicts: o.PlanVerdicts(p)}
	if e.intake = o.Reading.Plan(p, "sft", e.verdicts.Needs(p.Schema())...); e.intake == nil {
		return nil, nil
	}

	e.verifier = intake.NewVerifier(p, o.Verified, (*trajectory.Trajectory).Verified)

	var err error
	if e.format, err = o.planFormat(ctx, p, e.intake.ProvenanceFields()); e.format == nil {
		return nil, err
	}

	sink := o.Sink(e.format.files, e.format.schema)
	sink.Write, sink.Finish = e.write, e.advise
	sink.About = map[string]string{about.Format: "sft/" + o.Format}

	if e.format.describe != nil {
		e.format.describe(sink)
	}

	return sink, nil
}

// planFormat returns the chosen format, or nil after a mistake.
func (o *options) planFormat(ctx context.Context, p dag.Planner, provenance []arrow.Field) (*format, error) {
	switch at := cut(o.CutAt); {
	case at != uncut && o.Format != "trl" && o.Format != "sharegpt":
		p.Errorf("cut_at", "cut_at is for the formats trl and sharegpt; %s has a mask of its own", o.Format)
	case at == atUntrained && o.Format == "sharegpt":
		p.Errorf("cut_at", "LLaMA-Factory trains every reply of a line or only the last, so sharegpt needs `cut_at: turn`")
	}

	if option := o.Given(); option != "" && o.Format != "tokens" {
		p.Errorf(option, "%s is for the format tokens; with %s, the trainer does the tokenizing", option, o.Format)
	}

	switch o.Format {
	case "tokens":
		return planTokens(ctx, p, &o.tokenOptions, provenance)
	case "trl":
		return trl(cut(o.CutAt)).format(provenance), nil
	case "axolotl":
		return axolotl().format(provenance), nil
	case "swift":
		return swift().format(provenance), nil
	case "sharegpt":
		return shareGPT(cut(o.CutAt)).format(provenance), nil
	default:
		return openAI().format(provenance), nil
	}
}
