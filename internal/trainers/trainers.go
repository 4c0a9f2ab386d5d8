// Package trainers knows how trainers read an export: the settings under which each takes a pulled folder as it is
// meant, and what their loader does to values.
package trainers

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/about"
)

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

// Loader is the folder, inside the pulled one, that the settings name as the dataset. It must have a card that points
// to the shards. The pulled folder itself has no name that lasts if it is moved, and load_dataset refuses ".".
const Loader = "loader"

// The splits that trainers are pointed to. Any other is held out from them.
const (
	train      = "train"
	validation = "validation"
)

func (d Dataset) validates() bool { return slices.Contains(d.Splits, validation) }

// nameOf returns the name of a split, for a trainer that keeps a list of datasets.
func (d Dataset) nameOf(split string) string { return d.Name + "_" + split }

// lastReplyOnly reports whether the loss of each line is meant to fall on its last message alone.
func (d Dataset) lastReplyOnly() bool { return d.About[about.CutAt] == about.EachTurn }

// length returns a number of tokens that no sample exceeds. Of a text export only the bytes are known. A token has at
// least one, and a template adds less to a message than its JSON does, apart from a preamble.
func (d Dataset) length() int64 {
	const preamble = 1024

	if d.Longest > 0 {
		return d.Longest
	}

	return d.LongestBytes + preamble
}

// lengthNote is the comment on a setting that holds length.
func (d Dataset) lengthNote() string {
	if d.Longest > 0 {
		return "the longest sample"
	}

	return "a bound from the bytes of the longest line; its tokens are far fewer"
}

// recipe is one way to use an export.
type recipe struct {
	// trainer and command make a row of the card's table. A recipe may have only a note.
	trainer, command string
	note             string

	files map[string]string
}

func recipesFor(d Dataset) []recipe {
	switch d.About[about.Format] {
	case about.SFTOpenAI:
		return []recipe{{note: "Each line is a conversation in the layout of OpenAI's chat fine-tuning. Only assistant " +
			"messages with `weight` 1 are to be trained, and a trainer that ignores the weight trains the others too."}}
	case about.SFTTokens:
		return []recipe{trlTokens(d), axolotlTokens(d), factoryTokens(d), {note: sameTokenizer}}
	case about.SFTTRL:
		return []recipe{trlMessages(d)}
	case about.SFTAxolotl:
		return []recipe{axolotlMessages(d)}
	case about.SFTSwift:
		return []recipe{swiftMessages(d)}
	case about.SFTShareGPT:
		return []recipe{factoryShareGPT(d)}
	case about.DPO:
		return []recipe{trl(d, "dpo", trlUncut)}
	case about.KTO:
		return []recipe{trl(d, "kto", trlUncut)}
	case about.RLPrompts:
		return []recipe{trlPrompts(d), verlPrompts(d)}
	case about.RLTokens:
		if d.About[about.Advantages] == about.PerToken {
			return []recipe{trlRollouts(d)}
		}

		return []recipe{{note: "These are stored rollouts, under verl's names. Neither verl's PPO nor TRL's GRPO takes " +
			"such a dataset, so it needs a loader of your own. Only ids whose `response_mask` is 1 were sampled."}}
	default:
		return nil
	}
}

const sameTokenizer = "The ids are right only for a model with the tokenizer in `tokenizer/`. Serve it with the " +
	"chat template that is there."

// Settings returns the files to put in the pulled folder, by relative path, and a Markdown section for its card that
// says how to train. Both are empty for a dataset that is no training export, or has no rows.
func Settings(dataset Dataset) (files map[string][]byte, howTo string) {
	recipes := recipesFor(dataset)
	if len(recipes) == 0 || len(dataset.Splits) == 0 {
		return nil, ""
	}

	files = map[string][]byte{}

	for _, r := range recipes {
		for path, text := range r.files {
			files[path] = []byte(text)
		}
	}

	return files, section(dataset, recipes)
}

func section(d Dataset, recipes []recipe) string {
	var table strings.Builder

	paragraphs := []string{"## Training"}

	for _, r := range recipes {
		if r.command != "" {
			fmt.Fprintf(&table, "\n| %s | `%s` |", r.trainer, r.command)
		}
	}

	if table.Len() > 0 {
		paragraphs = append(paragraphs,
			"Run a command in this folder. The settings hold what the data needs; add your own for the rest.",
			"| Trainer | Command |\n|---|---|"+table.String())

		if !slices.Contains(d.Splits, train) {
			paragraphs = append(paragraphs, "**The settings train on the split `train`, which this dataset lacks.**")
		}
	}

	for _, r := range recipes {
		if r.note != "" {
			paragraphs = append(paragraphs, r.note)
		}
	}

	return strings.Join(paragraphs, "\n\n") + "\n"
}

// lines returns the text of a file. Settings are written as text, so that each can have its reason beside it.
func lines(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(line string) bool { return line == "" }), "\n") + "\n"
}

// when returns the lines if the condition holds, for [lines] to take.
func when(condition bool, all ...string) string {
	if !condition {
		return ""
	}

	return strings.Join(all, "\n")
}

func jsonText(value any) string {
	text, _ := json.MarshalIndent(value, "", "  ") // it is given nothing but text

	return string(text) + "\n"
}
