package trainers

import "fmt"

// swiftMessages registers each split under a name. Given a folder, ms-swift reads only its split train, and given
// files, it guesses their columns from the first lines.
func swiftMessages(d Dataset) recipe {
	type entry struct {
		Name       string   `json:"dataset_name"`
		HubID      string   `json:"hf_dataset_id"`
		ModelScope string   `json:"ms_dataset_id"`
		Split      []string `json:"split"`
	}

	var entries []entry
	for _, split := range d.Splits {
		entries = append(entries, entry{Name: d.nameOf(split), HubID: Loader, ModelScope: Loader, Split: []string{split}})
	}

	return recipe{
		trainer: "ms-swift",
		command: "swift sft swift.yaml --model MODEL --output_dir OUT",
		files: map[string]string{
			"swift_datasets.json": jsonText(entries),
			"swift.yaml": lines(
				"custom_dataset_info: swift_datasets.json",
				"dataset: "+d.nameOf(train),
				when(d.validates(), "val_dataset: "+d.nameOf(validation)),
				fmt.Sprintf("max_length: %d  # %s", d.length(), d.lengthNote()),
				"strict: true  # by default, a sample that cannot be encoded is skipped",
			),
		},
	}
}
