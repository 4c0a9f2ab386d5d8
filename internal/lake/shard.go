package lake

import (
	"context"
	"crypto/sha256"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/pq"
)

// The formats of a dataset's files, which are also their suffixes.
const (
	Parquet = "parquet"
	JSONL   = "jsonl"
)

// Shard is one of a dataset's files. It has at least one row.
type Shard struct {
	File
	Split string `json:"split"`
	Rows  int64  `json:"rows"`
	Age   Age    `json:"age,omitzero"`
}

// NewShard is a shard that is not published yet.
type NewShard struct {
	Shard

	// Digests is a work file with the digest of each row, from which the content hash is made.
	Digests File `json:"digests"`
}

// ShardWriter writes one shard.
type ShardWriter struct {
	split   string
	rows    int64
	age     Age
	file    *FileWriter
	digests *FileWriter
	parquet *pq.Writer // nil for JSONL
	encoded []byte
	digest  [sha256.Size]byte
}

// CreateShard starts a shard of a dataset. The schema matters only for Parquet.
func (a *Attempt) CreateShard(
	ctx context.Context, dataset, format, split string, schema *arrow.Schema,
) (*ShardWriter, error) {
	file, err := a.create(ctx, datasetsFolder+"/"+dataset+"/"+uniqueName()+"."+format)
	if err != nil {
		return nil, err
	}

	w := &ShardWriter{split: split, file: file}
	if w.digests, err = a.CreateWork(ctx, ".digests"); err != nil {
		return nil, err
	}

	if format == Parquet {
		if w.parquet, err = pq.NewWriter(file, schema, pq.Zstd); err != nil {
			return nil, err
		}
	}

	return w, nil
}

// WriteRows adds rows to a Parquet shard.
func (w *ShardWriter) WriteRows(rows arrow.RecordBatch) error {
	w.age.add(rows)

	if err := w.countRows(rows); err != nil {
		return err
	}

	return w.parquet.Write(rows)
}

func (w *ShardWriter) countRows(rows arrow.RecordBatch) error {
	encoder := columns.NewEncoder(rows)

	for row := range int(rows.NumRows()) {
		w.encoded = encoder.Append(w.encoded[:0], row)
		if err := w.count(w.encoded); err != nil {
			return err
		}
	}

	return nil
}

// WriteLine adds a line, given without its line end, to a JSONL shard.
func (w *ShardWriter) WriteLine(line []byte) error {
	if _, err := w.file.Write(line); err != nil {
		return err
	}

	if _, err := w.file.Write([]byte{'\n'}); err != nil {
		return err
	}

	return w.count(line)
}

func (w *ShardWriter) count(row []byte) error {
	w.rows++
	w.digest = sha256.Sum256(row)
	_, err := w.digests.Write(w.digest[:])

	return err
}

// Finish stores the shard.
func (w *ShardWriter) Finish() (NewShard, error) {
	if w.parquet != nil {
		if err := w.parquet.Close(); err != nil {
			return NewShard{}, err
		}
	}

	file, err := w.file.Finish()
	if err != nil {
		return NewShard{}, err
	}

	digests, err := w.digests.Finish()

	return NewShard{Shard: Shard{File: file, Split: w.split, Rows: w.rows, Age: w.age}, Digests: digests}, err
}
