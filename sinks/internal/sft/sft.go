// Package sft is the sink that exports trajectories for supervised fine-tuning.
package sft

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/internal/message"
	"github.com/rowmill/rowmill/internal/trajectory"
	"github.com/rowmill/rowmill/sinks/internal/output"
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
			"[Trajectories](trajectories.md) has the loss rules and the format.",
		Example: "name: support_sft\nformat: openai",
		Options: func() dag.Options { return &options{Options: output.For("training"), Format: "openai"} },
	}
}

type options struct {
	output.Options

	Format   string     `spec:"format" enum:"openai" doc:"The layout of the samples."`
	Verified specs.Expr `spec:"verified" doc:"Which trajectories to export, instead of the default rule."`
	Tools    string     `spec:"tools" doc:"A JSON file of tool definitions, for logs that have none."`
}

const splitColumn = "split"

// format writes samples in one layout.
type format struct {
	files  dag.Format
	schema *arrow.Schema

	// writer returns the function that writes the samples of one batch.
	writer func(out dag.Shards) func(split string, t *trajectory.Trajectory, sample trajectory.Sample) error
}

func (o *options) Plan(_ context.Context, p dag.Planner) (dag.Shape, error) {
	if !trajectory.Is(p.Schema()) {
		p.Errorf("", "sft takes trajectories, as assemble and read_chats make them; these rows have no message tree")

		return nil, nil
	}

	e := &exporter{format: openAI(), tools: loadTools(p, o.Tools)}
	needed := []string{trajectory.ToolCallsColumn}

	if o.Verified.Given() {
		e.verified = p.Condition(o.Verified)
	} else {
		needed = append(needed, trajectory.OutcomeColumn, trajectory.OutcomeSourceColumn)
	}

	for _, name := range []string{trajectory.IDColumn, trajectory.ToolsColumn, "agent_release", "versions"} {
		if p.Schema().HasField(name) {
			needed = append(needed, name)
		}
	}

	if err := trajectory.Check(p.Schema(), needed...); err != nil {
		p.Errorf("", "sft cannot export these trajectories: %v", err)
	}

	if p.Schema().HasField(splitColumn) {
		e.split = p.Text(specs.Expr{SQL: splitColumn})
	}

	sink := o.Sink(e.format.files, e.format.schema)
	sink.Write, sink.Finish = e.write, e.advise

	return sink, nil
}

func loadTools(p dag.Planner, path string) string {
	if path == "" {
		return ""
	}

	text, err := os.ReadFile(path)
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), text)
	}

	if err != nil {
		p.Errorf("tools", "%v", err)

		return ""
	}

	tools, err := message.ReadTools(string(text))
	if err != nil {
		p.Errorf("tools", "cannot use %s: %v", path, err)
	}

	p.DependsOn(fmt.Sprintf("%x", sha256.Sum256(text)))

	return trajectory.ToolsJSON(tools)
}
