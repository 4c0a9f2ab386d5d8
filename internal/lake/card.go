package lake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/rowmill/rowmill/internal/columns"
)

// card returns a pulled folder's README.md.
func card(version *Version) []byte {
	rows := map[string]int64{}
	for _, shard := range version.Shards() {
		rows[shard.Split] += shard.Rows
	}

	var text bytes.Buffer

	splits := slices.Sorted(maps.Keys(rows))
	if len(splits) > 0 {
		writeLoaderHeader(&text, version.Layout, splits)
	}

	fmt.Fprintf(&text, "# %s\n\nMade by Rowmill in run `%s`.\n\n", version.Ref(), version.RunID)

	if version.Partial {
		text.WriteString("**Partial:** rows were lost to faults while it was made. The drops in the lake say which.\n\n")
	}

	fmt.Fprintf(&text, "| | |\n|---|---|\n| Purpose | %s |\n| Rows | %d |\n", version.Purpose, version.Rows)

	for _, split := range splits {
		fmt.Fprintf(&text, "| Rows in `%s` | %d |\n", split, rows[split])
	}

	fmt.Fprintf(&text, "| Content SHA-256 | `%s` |\n", version.ContentSHA256)

	return text.Bytes()
}

// writeLoaderHeader writes the YAML that Hugging Face's load_dataset reads.
func writeLoaderHeader(text *bytes.Buffer, layout Layout, splits []string) {
	text.WriteString("---\nconfigs:\n- config_name: default\n  data_files:\n")

	for _, split := range splits {
		fmt.Fprintf(text, "  - split: %q\n    path: data/%s-*.%s\n", split, split, layout.Format)
	}

	// Left to itself, the loader takes the columns from the first lines, and fails on later ones that have others.
	if layout.Format == JSONL {
		text.WriteString("dataset_info:\n  features:\n")

		for _, column := range layout.Columns {
			described, _ := json.Marshal(featureOf(column)) // it holds nothing but text
			fmt.Fprintf(text, "  - %s\n", described)
		}
	}

	text.WriteString("---\n\n")
}

// feature is a column in the loader's terms, which for JSON's types are the lake's own.
type feature struct {
	Name   string    `json:"name,omitempty"`
	Type   string    `json:"dtype,omitempty"`
	List   *feature  `json:"list,omitempty"`
	Struct []feature `json:"struct,omitempty"`
}

func featureOf(column columns.Description) feature {
	made := feature{Name: column.Name}

	switch column.Type {
	case "list":
		made.List = new(featureOf(column.Fields[0]))
		made.List.Name = ""
	case "struct":
		for _, field := range column.Fields {
			made.Struct = append(made.Struct, featureOf(field))
		}
	default:
		made.Type = column.Type
	}

	return made
}
