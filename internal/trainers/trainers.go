// Package trainers writes the settings under which each trainer reads a pulled export as it is meant.
package trainers

// Dataset is what the settings depend on.
type Dataset struct {
	Name string

	// About is what the sink said of every row. Its "format" picks the settings.
	About map[string]string

	// Splits names the splits that have rows, in order.
	Splits []string

	// Longest is the most tokens in a sample, or 0 if the export has no tokens. LongestBytes is the most bytes in a
	// sample of a text export, from its measure `bytes`, or 0.
	Longest, LongestBytes int64

	// Arrow says that the folder also holds the rows in the layout of load_from_disk, under arrow/.
	Arrow bool
}

// Settings returns the files to put in the pulled folder, by relative path, and a Markdown section for its card that
// says how to train. Both are empty for a dataset that is no training export.
func Settings(dataset Dataset) (files map[string][]byte, howTo string) {
	if dataset.About["format"] != "sft/openai" {
		return nil, ""
	}

	return nil, "## Training\n\nEach line is a conversation in the layout of OpenAI's chat fine-tuning.\n"
}
