package trainers

import "fmt"

// verlPrompts writes overrides of verl's own configuration, one on each line.
func verlPrompts(d Dataset) recipe {
	files := func(split string) string { return "data/" + split + "-*.parquet" }

	// verl does not start without files to validate on, even if it is told not to read them.
	validating := lines("data.val_files="+files(train), "trainer.val_before_train=False", "trainer.test_freq=-1")
	if d.validates() {
		validating = lines("data.val_files=" + files(validation))
	}

	return recipe{
		trainer: "verl",
		command: "xargs python -m verl.trainer.main_ppo actor_rollout_ref.model.path=MODEL " +
			"reward.custom_reward_function.path=FILE < verl.args",
		files: map[string]string{"verl.args": lines("data.train_files="+files(train)) + validating + lines(
			fmt.Sprintf("data.max_prompt_length=%d", d.length()),
			"data.truncation=error",
		)},
		note: "The reward function and the tools are yours to give. verl also needs its batch sizes and devices. Its " +
			"`max_prompt_length` is a bound from the prompts' bytes; lower it to save memory, as a longer prompt is an error.",
	}
}
