package jsonrows

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowmill/rowmill/internal/columns"
	"github.com/rowmill/rowmill/internal/tape"
)

// Compromise is a place whose values no type holds without loss, so that they are kept as JSON text.
type Compromise struct {
	Column string

	// Path leads from the column to the place, as in "messages[].content".
	Path string

	// Why completes the sentence "It …".
	Why string
}

// Schema returns the columns of the records seen, in the order in which they first appeared. A place that held only
// nulls, and the item of a list that was always empty, gets the type unknown.
func (s *Shape) Schema(unknown arrow.DataType) (*arrow.Schema, []Compromise, error) {
	if s.Crowded {
		return nil, nil, fmt.Errorf("the records have more than %d different keys, and each would be a column", MaxColumns)
	}

	r := resolver{unknown: unknown}
	fields := make([]arrow.Field, len(s.Keys))

	for i, key := range s.Keys {
		r.column = key
		t, _ := r.resolve(s.Fields[i], key)
		fields[i] = columns.Field(key, t)
	}

	return arrow.NewSchema(fields, nil), r.compromises, nil
}

type resolver struct {
	unknown     arrow.DataType
	column      string
	compromises []Compromise
}

// resolve returns the type of a place, and how many leaves that has.
func (r *resolver) resolve(s *Shape, path string) (t arrow.DataType, leaves int) {
	if s == nil {
		return r.unknown, 1
	}

	if why := s.obstacle(); why != "" {
		return r.text(path, why), 1
	}

	switch {
	case s.has(tape.Object):
		return r.resolveStruct(s, path)
	case s.has(tape.Array):
		t, leaves = r.resolve(s.Item, path+"[]")

		return arrow.ListOf(t), leaves
	case s.has(tape.String):
		return arrow.BinaryTypes.String, 1
	case s.has(tape.Float):
		return arrow.PrimitiveTypes.Float64, 1
	case s.has(tape.Integer):
		return arrow.PrimitiveTypes.Int64, 1
	case s.has(tape.Bool):
		return arrow.FixedWidthTypes.Boolean, 1
	default:
		return r.unknown, 1
	}
}

func (r *resolver) resolveStruct(s *Shape, path string) (t arrow.DataType, leaves int) {
	fields, before := make([]arrow.Field, len(s.Keys)), len(r.compromises)

	for i, key := range s.Keys {
		inner, count := r.resolve(s.Fields[i], path+"."+key)
		fields[i], leaves = columns.Field(key, inner), leaves+count
	}

	if leaves > maxFields {
		r.compromises = r.compromises[:before]

		return r.text(path, tooManyKeys), 1
	}

	return arrow.StructOf(fields...), leaves
}

func (r *resolver) text(path, why string) arrow.DataType {
	r.compromises = append(r.compromises, Compromise{Column: r.column, Path: path, Why: why})

	return arrow.BinaryTypes.String
}

const tooManyKeys = "holds objects with too many different keys for a struct"

// obstacle says why no type fits, if that is so.
func (s *Shape) obstacle() string {
	var kinds []string

	for kind := tape.Bool; kind <= tape.Object; kind++ {
		if s.has(kind) && (kind != tape.Float || !s.has(tape.Integer)) {
			kinds = append(kinds, kind.String())
		}
	}

	switch {
	case len(kinds) > 1:
		return "is sometimes " + strings.Join(kinds, ", sometimes ")
	case s.OutOfRange:
		return "holds numbers that do not fit 64 bits"
	case s.Inexact && s.has(tape.Float):
		return "holds both fractions and integers that a float would round"
	case s.Deep:
		return "is nested too deeply"
	case s.Crowded:
		return tooManyKeys
	case s.has(tape.Object) && len(s.Keys) == 0:
		return "holds only empty objects"
	default:
		return keyObstacle(s.Keys)
	}
}

// keyObstacle says why SQL could not tell the fields of a struct apart.
func keyObstacle(keys []string) string {
	seen := make(map[string]bool, len(keys))

	for _, key := range keys {
		switch folded := strings.ToLower(key); {
		case key == "" || strings.Contains(key, "\x00"):
			return "has a key that cannot name a field"
		case seen[folded]:
			return "has keys that differ only in case"
		default:
			seen[folded] = true
		}
	}

	return ""
}

func (s *Shape) has(kind tape.Kind) bool { return s.Kinds&(1<<kind) != 0 }
