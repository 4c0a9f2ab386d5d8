package trainers

import "fmt"

// axolotl returns the recipe in which each split is read with the given lines. The line that names a chat template
// may be empty.
func axolotl(d Dataset, reading, template string) recipe {
	entry := func(list, split string) string {
		return list + ":\n  - path: " + Loader + "\n    split: " + split + "\n" + reading
	}

	return recipe{
		trainer: "axolotl",
		command: "axolotl train axolotl.yaml --base-model MODEL --output-dir OUT",
		files: map[string]string{"axolotl.yaml": lines(
			entry("datasets", train),
			when(d.validates(), entry("test_datasets", validation)),
			fmt.Sprintf("sequence_len: %d  # %s", d.length(), d.lengthNote()),
			"excess_length_strategy: raise  # by default, a longer sample is dropped",
			"learning_rate: 1.0e-5  # yours to tune; axolotl does not start without one",
			template,
		)},
	}
}

func axolotlTokens(d Dataset) recipe {
	return axolotl(d, "    type:  # none, as the rows have their tokens and labels", "")
}

func axolotlMessages(d Dataset) recipe {
	const reading = `    type: chat_template
    field_messages: messages
    field_tools: tools
    message_field_training: train  # without it, every assistant message is trained
    message_property_mappings:
      role: role
      content: content
      reasoning_content: reasoning_content
      tool_calls: tool_calls
      tool_call_id: tool_call_id
      name: name`

	r := axolotl(d, reading, "chat_template: tokenizer_default")
	r.note = "If the model's turns end in another token than its `eos_token`, list that one under `eot_tokens`, or the " +
		"model will not learn to stop."

	return r
}
