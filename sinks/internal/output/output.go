// Package output holds what sinks share: their options, and the writing of small tables.
package output

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/dag"
	"github.com/rowmill/rowmill/specs"
)

// Options says which dataset a sink writes. A sink's own options embed it.
type Options struct {
	Name string `spec:"name,required" pattern:"[a-z][a-z0-9_]*" doc:"The dataset to publish."`

	Settings
}

// Settings are the options besides the name, for a sink that has a default for that.
type Settings struct {
	Purpose string `spec:"purpose" enum:"candidate,golden,regression,training,validation" doc:"What the data is for."`
	Mode    string `spec:"mode" enum:"replace,append" doc:"Whether the rows replace the latest version's, or join them."`

	Packing

	Retain   specs.Duration `spec:"retain" doc:"How long rows are kept, such as 30d. Then gc and schedule remove them."`
	RetainBy string         `spec:"retain_by" doc:"For retain: a timestamp or date column that gives each row's age."`
}

// Packing says how the rows are dealt into files.
type Packing struct {
	ShardRows int64      `spec:"shard_rows" min:"1" doc:"The rows in each file of a split but its last."`
	ShardSize specs.Size `spec:"shard_size" doc:"About the size of each file before compression, such as 256MiB."`
	Shuffle   bool       `spec:"shuffle" doc:"Whether to shuffle each split's rows, across its files."`
	Seed      int64      `spec:"seed" doc:"Another seed gives another shuffle."`
}

// For returns the defaults of a sink whose data usually has the given purpose.
func For(purpose string) Options {
	return Options{Settings: Settings{Purpose: purpose, Mode: string(dag.Replace)}}
}

// Sink returns a sink of the dataset, which still needs its Write.
func (o Options) Sink(format dag.Format, schema *arrow.Schema) *dag.Sink {
	return &dag.Sink{
		Dataset: o.Name, Purpose: o.Purpose, Mode: dag.Mode(o.Mode), Format: format, Schema: schema,
		Packing: dag.Packing{Rows: o.ShardRows, Bytes: int64(o.ShardSize), Shuffle: o.Shuffle, Seed: o.Seed},

		Retention: dag.Retention{For: time.Duration(o.Retain), By: o.RetainBy},
	}
}
