package trainers

import (
	"fmt"
	"slices"
)

// factory returns a recipe for LLaMA-Factory, whose data the given settings name.
func factory(d Dataset, settings ...string) recipe {
	return recipe{
		trainer: "LLaMA-Factory",
		command: "llamafactory-cli train llamafactory.yaml model_name_or_path=MODEL template=TEMPLATE output_dir=OUT",
		files: map[string]string{"llamafactory.yaml": lines("stage: sft", "do_train: true") + lines(settings...) + lines(
			when(d.validates(), "eval_dataset: "+d.nameOf(validation), "eval_strategy: epoch"),
			fmt.Sprintf("cutoff_len: %d  # %s", d.length(), d.lengthNote()),
		)},
	}
}

func factoryTokens(d Dataset) recipe {
	if !d.Arrow {
		return recipe{note: "For LLaMA-Factory, pull with `--arrow`."}
	}

	d.Splits = ArrowNames(d.Splits)

	return factory(d, "tokenized_path: arrow", "dataset: "+d.nameOf(train)+"  # never read, but a name is required")
}

// ArrowNames returns the names that splits have under arrow/. One that is plainly for validation is renamed, since
// LLaMA-Factory evaluates on no other name.
func ArrowNames(splits []string) []string {
	names := slices.Clone(splits)

	for _, alias := range []string{validation, "valid", "val", "dev", "eval"} {
		if at := slices.Index(names, alias); at >= 0 {
			names[at] = validation

			break
		}
	}

	return names
}

// factoryShareGPT names the folder as a script, which makes LLaMA-Factory hand it to load_dataset, with the splits
// and columns of its card. As a file_name, all its shards would make one split.
func factoryShareGPT(d Dataset) recipe {
	type entry struct {
		Folder     string            `json:"script_url"`
		Split      string            `json:"split"`
		Formatting string            `json:"formatting"`
		Columns    map[string]string `json:"columns"`
	}

	entries := map[string]entry{}
	for _, split := range d.Splits {
		entries[d.nameOf(split)] = entry{
			Folder: Loader, Split: split, Formatting: "sharegpt",
			Columns: map[string]string{"messages": "conversations", "tools": "tools"},
		}
	}

	r := factory(d, "dataset_dir: .", "dataset: "+d.nameOf(train),
		when(d.lastReplyOnly(), "mask_history: true  # each line trains its last reply alone"))
	r.files["dataset_info.json"] = jsonText(entries)

	return r
}
