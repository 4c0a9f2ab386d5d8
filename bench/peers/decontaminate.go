package main

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/bench/internal/corpus"
)

const (
	itemsFile = "items.jsonl"

	decontaminateSpec = `name: decontaminate
steps:
  - {id: items, uses: read, with: {path: ` + itemsFile + `}}
  - {uses: read, with: {path: ` + documentsFolder + `/*.jsonl}}
  - {uses: decontaminate, with: {text: text, against: [{step: items, text: text}]}}
  - {uses: dataset, with: {name: kept}}
`
)

// decontamination drops the documents that share 8 words in a row with an item, and writes the rest as zstd Parquet.
func decontamination(a *arena) (*match, error) {
	const work = "8-gram decontamination"

	shelf, err := a.shelf()
	if err != nil {
		return nil, err
	}

	var items bytes.Buffer

	files := corpus.Files{Folder: a.path(documentsFolder), Count: shards, Bytes: a.size(32e6)}

	truth, err := shelf.WriteContaminated(files, &items, a.seed)
	if err != nil {
		return nil, err
	}

	err = errors.Join(a.writeTruth(documentsFolder, truth), a.write(itemsFile, items.String()),
		a.write("decontaminate.yaml", decontaminateSpec))

	ours := a.rowmillOn(truth, "decontaminate.yaml")

	r := roster{arena: a, check: a.keptIn(peersKept, truth), sides: []*side{ours}}
	datatrove := r.python("datatrove", "datatrove", "decontaminate")
	split := r.python("datatrove without spaCy", "datatrove", "decontaminate", "--split")

	return &match{
		input: fmt.Sprintf("%s of documents and %d items", megabytes(files.Bytes), bytes.Count(items.Bytes(), []byte("\n"))),
		sides: r.sides,
		claims: append([]claim{
			faster(work, "datatrove's n-gram filter", 20, wallTime, ours, datatrove),
			faster(work, "the same, with `str.split` in place of spaCy", 0, wallTime, ours, split),
		}, accurate(work, ours)...),
	}, errors.Join(err, r.err)
}
