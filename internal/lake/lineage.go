package lake

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/internal/counted"
)

// Lineage says where the rows of one run got their ids. Unrelated rows can have equal ids, and it tells them apart.
type Lineage struct {
	Origins []Origin `json:"origins"`

	// Queries are the steps that see all their input at once, by id.
	Queries map[string]Query `json:"queries,omitempty"`

	// Pools are the steps that merge rows which have nothing else to do with each other.
	Pools []string `json:"pools,omitempty"`

	// Seen names, by step, the datasets whose rows a step's drops can be related to.
	Seen map[string][]string `json:"seen,omitempty"`

	// Modelled has, by dataset, the columns that were made by a model's step or below one, and so may differ the next
	// time. With each are the columns that it comes of, among those that the rows had above their first model.
	Modelled map[string]map[string][]string `json:"modelled,omitempty"`
}

// Query is a step whose rows cannot always be traced to those that they are made of.
type Query struct {
	// Numbers says that it gives its rows the ids STEP:ROW. Mixes says that a row which keeps its id may have values of
	// others.
	Numbers bool `json:"numbers,omitempty"`
	Mixes   bool `json:"mixes,omitempty"`

	// Datasets are those that its rows can reach.
	Datasets []string `json:"datasets,omitempty"`
}

// Origin is a source step of a run.
type Origin struct {
	Pipeline string `json:"pipeline"`
	IDColumn string `json:"id_column,omitempty"`

	// Version is what it read from the lake, as NAME@VERSION, and Files what it read from outside.
	Version string `json:"version,omitempty"`
	Files   Stamps `json:"files,omitempty"`

	// Numbers says that its ids count the rows of a result, as STEP:ROW does.
	Numbers bool `json:"numbers,omitempty"`

	// Steps are those that its rows flow through, itself first, and Datasets those that they can reach.
	Steps    []string `json:"steps"`
	Datasets []string `json:"datasets,omitempty"`
}

// Stamp tells an input file by hashes of its name and of its first and last records.
type Stamp struct {
	Name    uint64
	First   uint64
	Last    uint64
	Records int64
}

// Stamps are stored as bytes, since a run may have read a great many files.
type Stamps []Stamp

// MarshalText implements encoding.TextMarshaler.
func (s Stamps) MarshalText() ([]byte, error) {
	packed, err := binary.Append(nil, binary.LittleEndian, []Stamp(s))

	return base64.StdEncoding.AppendEncode(nil, packed), err
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Stamps) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	if err == nil {
		*s = make(Stamps, len(packed)/binary.Size(Stamp{}))
		_, err = binary.Decode(packed, binary.LittleEndian, []Stamp(*s))
	}

	return err
}

// StampName returns a file's name as a [Stamp] has it.
func StampName(name string) uint64 { return xxh3.HashString(name) }

// FileOf returns the FILE of an id of the form FILE:ROW or FILE:ROW#PART, which may also be a STEP.
func FileOf(id string) (name string, positional bool) {
	at := strings.LastIndexByte(id, ':')
	row, _, _ := strings.Cut(id[at+1:], "#")

	if at < 0 || row == "" || strings.Trim(row, "0123456789") != "" {
		return "", false
	}

	return id[:at], true
}

// Numbered reports whether an id in one of the run's datasets is a row's number in the result of a query.
func (g *Lineage) Numbered(dataset, id string) bool {
	step, positional := FileOf(id)
	if query := g.Queries[step]; query.Numbers && slices.Contains(query.Datasets, dataset) {
		return true
	}

	return positional && slices.ContainsFunc(g.Origins, func(o Origin) bool {
		return o.Numbers && slices.Contains(o.Datasets, dataset)
	})
}

// Scope is a hash of something that origins may have in common.
type Scope uint64

// MarshalText implements encoding.TextMarshaler. Many readers of JSON would round so large a number.
func (s Scope) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(s)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Scope) UnmarshalText(text []byte) error {
	value, err := strconv.ParseUint(string(text), 16, 64)
	*s = Scope(value)

	return err
}

// Scopes returns those in which an id means the same row as in this origin, unless it is a position.
func (o *Origin) Scopes() []Scope {
	return o.scopes("ids", o.IDColumn, func(file Stamp) string { return fmt.Sprintf("%016x%016x", file.Name, file.First) })
}

// ValueScopes returns those in which equal values mean the same row, whatever its id and however its file has changed.
func (o *Origin) ValueScopes() []Scope {
	return o.scopes("values", "", func(file Stamp) string { return fmt.Sprintf("%016x", file.Name) })
}

// scopes has one for each dataset that the origin's pipeline writes its rows to, and one for each file.
func (o *Origin) scopes(kind, idColumn string, spell func(Stamp) string) (scopes []Scope) {
	add := func(texts ...string) {
		hashed := counted.Append(counted.Append(nil, kind), idColumn)
		for _, text := range texts {
			hashed = counted.Append(hashed, text)
		}

		scopes = append(scopes, Scope(xxh3.Hash(hashed)))
	}

	for _, dataset := range o.Datasets {
		add("dataset", o.Pipeline, dataset)
	}

	for _, file := range o.Files {
		add("file", spell(file))
	}

	slices.Sort(scopes)

	return slices.Compact(scopes)
}

// WriteLineage stores a run's lineage, for its [Report].
func (l *Lake) WriteLineage(ctx context.Context, lineage *Lineage) (File, error) {
	attempt := l.Shared().Begin("")
	defer attempt.Close(ctx)

	file, err := attempt.writeJSON(ctx, ".lineage", lineage)
	attempt.kept = err == nil

	return file, err
}

// Lineage reads what [Lake.WriteLineage] stored.
func (l *Lake) Lineage(ctx context.Context, file File) (*Lineage, error) {
	var lineage Lineage

	return &lineage, l.readJSON(ctx, file, &lineage)
}

// writeJSON writes a new file beside those of drops.
func (a *Attempt) writeJSON(ctx context.Context, suffix string, value any) (File, error) {
	out, err := a.create(ctx, dropsFolder+"/"+uniqueName()+suffix)
	if err != nil {
		return File{}, err
	}

	if err := json.NewEncoder(out).Encode(value); err != nil {
		return File{}, err
	}

	return out.Finish()
}

func (l *Lake) readJSON(ctx context.Context, file File, into any) error {
	var content bytes.Buffer
	if err := l.Copy(ctx, &content, file); err != nil {
		return err
	}

	decoder := json.NewDecoder(&content)
	decoder.DisallowUnknownFields()

	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s is from a later Rowmill (%w); upgrade Rowmill", l.Locate(file), err)
	}

	return nil
}
