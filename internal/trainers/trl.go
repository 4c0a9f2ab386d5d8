package trainers

import (
	_ "embed"
	"fmt"
)

//go:embed train_trl.py
var trlAdapter string

// trl returns the recipe for one of TRL's commands.
func trl(d Dataset, command string, settings ...string) recipe {
	return recipe{
		trainer: "TRL",
		command: "trl " + command + " --config trl.yaml --model_name_or_path MODEL --output_dir OUT",
		files: map[string]string{"trl.yaml": lines(
			"dataset_name: "+Loader,
			when(d.validates(), "dataset_test_split: "+validation, "eval_strategy: epoch"),
		) + lines(settings...)},
	}
}

const trlUncut = "max_length: null  # the default, 1024, cuts samples without a word"

func trlTokens(d Dataset) recipe {
	return trl(d, "sft", fmt.Sprintf("max_length: %d  # %s; the default would cut at 1024", d.length(), d.lengthNote()))
}

func trlMessages(d Dataset) recipe {
	if d.lastReplyOnly() {
		return trl(d, "sft", trlUncut, "completion_only_loss: true")
	}

	r := trl(d, "sft", trlUncut, "completion_only_loss: true",
		"assistant_only_loss: true  # a completion also holds what users and tools said")
	r.note = "`assistant_only_loss` needs a chat template that TRL knows, or one with `{% generation %}` tags. If TRL " +
		"refuses yours, do not turn it off: export with `cut_at: turn` or `format: tokens`."

	return r
}

func trlPrompts(d Dataset) recipe {
	r := trl(d, "grpo", "remove_unused_columns: false  # reward functions are handed the other columns")
	r.command += " --reward_funcs MODULE.FUNCTION"

	return r
}

func trlRollouts(d Dataset) recipe {
	r := trl(d, "grpo", "num_generations: 2  # nothing is sampled, but TRL wants batch sizes that this divides")
	r.command = "python train_trl.py --config trl.yaml --model_name_or_path MODEL --output_dir OUT"
	r.files["train_trl.py"] = trlAdapter
	r.note = "These are stored rollouts with an advantage for each token. Neither verl nor TRL loads such advantages " +
		"unaided: `train_trl.py` hands them to the loss of TRL's GRPO. The ids are right only for a model with the " +
		"tokenizer that made them."

	return r
}
