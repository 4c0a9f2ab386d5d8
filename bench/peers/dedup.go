package main

import (
	"errors"
	"slices"
)

// dedupJob is the whole job beside the peers that are fast enough for a large input.
func dedupJob(a *arena) (*match, error) {
	const work = "JSONL → exact and near dedup → zstd Parquet"

	size := a.size(500e6)

	truth, err := a.documents(documentsFolder, size)
	if err != nil {
		return nil, err
	}

	ours := a.rowmillOn(truth, documentsFolder+".yaml")
	alone, scaling := scales(work, ours)

	r := roster{arena: a, check: a.keptIn(peersKept, truth)}
	daft, rensa := r.python("Daft", "daft", "dedup"), r.python("rensa", "rensa", "dedup")

	command, err := a.duckDB("COPY (FROM read_json('" + documentsFolder + "/*.jsonl')) TO '" + peersKept +
		"' (FORMAT parquet, COMPRESSION zstd, PER_THREAD_OUTPUT)")
	copying := &side{name: "DuckDB, only copying", command: command, check: a.copied(truth)}

	return &match{
		input: megabytes(size) + " of documents",
		sides: []*side{ours, daft, rensa, copying, alone},
		claims: slices.Concat(
			[]claim{faster(work, "the faster of Daft and rensa: %s", 2, wallTime, ours, daft, rensa)},
			accurate(work, ours),
			[]claim{
				within(work, "DuckDB only copying to zstd Parquet: CPU time", 2.5, cpuTime, ours, copying),
				within(work, "the same: size of the files", 1.15, fileBytes, ours, copying),
				scaling,
			}),
	}, errors.Join(err, r.err)
}

// smallDedupJob is the same job beside all the peers, on as much as the slowest gets through in a few minutes.
func smallDedupJob(a *arena) (*match, error) {
	size := a.size(100e6)
	work := "the same on " + megabytes(size)

	truth, err := a.documents(documentsFolder, size)
	if err != nil {
		return nil, err
	}

	ours := a.rowmillOn(truth, documentsFolder+".yaml")

	r := roster{arena: a, check: a.keptIn(peersKept, truth), sides: []*side{ours}}
	rivals := []*side{
		r.python("Daft", "daft", "dedup"), r.python("rensa", "rensa", "dedup"),
		r.python("text-dedup", "text-dedup"), r.python("Data-Juicer", "data-juicer"),
	}
	datatrove := r.python("datatrove", "datatrove", "dedup")
	split := r.python("datatrove without spaCy", "datatrove", "dedup", "--split")

	return &match{
		input: megabytes(size) + " of documents",
		sides: r.sides,
		claims: []claim{
			faster(work, "the fastest of Daft, rensa, text-dedup and Data-Juicer: %s", 2, wallTime, ours, rivals...),
			faster(work, "datatrove", 80, wallTime, ours, datatrove),
			faster(work, "datatrove, with `str.split` in place of spaCy", 0, wallTime, ours, split),
		},
	}, r.err
}
