package card

import (
	"encoding/json"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/lake"
)

// header writes the YAML that Hugging Face's load_dataset reads, given the path from the card to the shards.
func (c *card) header(data string) {
	// The loader's cache goes by the folder's name and this header, not by the files. Without the hash it would give
	// the rows of an earlier pull to a folder of the same name.
	c.printf("---\nconfigs:\n- config_name: default\n  description: content %s\n  data_files:\n", c.version.ContentSHA256)

	// With no split named, the loader would take any other file in the folder for the data.
	splits := c.splits
	if len(splits) == 0 {
		splits = []string{"train"}
	}

	for _, split := range splits {
		c.printf("  - split: %q\n    path: %s/%s-*.%s\n", split, data, split, c.version.Format)
	}

	// Left to itself, the loader takes the columns from the first lines, and fails on later ones that have others.
	if c.version.Format == lake.JSONL {
		c.printf("dataset_info:\n  features:\n")

		for _, column := range c.version.Columns {
			described, _ := json.Marshal(featureOf(column)) // it holds nothing but text
			c.printf("  - %s\n", described)
		}
	}

	c.printf("---\n\n")
}

// loader returns the card of [trainers.Loader].
func (c *card) loader() []byte {
	inner := &card{version: c.version, splits: c.splits}
	inner.header("../data")
	inner.printf("The trainers' settings name this folder, as `load_dataset` cannot open the one above by the path `.`.\n")

	return inner.text.Bytes()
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
