package pq

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/rowmill/rowmill/internal/columns"
)

// form is the type that a column, or a field inside one, is given, and the way there from what pqarrow reads.
type form struct {
	t        arrow.DataType
	children []form

	// convert is set where the values themselves change.
	convert func(arrow.ArrayData) arrow.ArrayData
}

func (f form) apply(data arrow.ArrayData) arrow.ArrayData {
	if f.convert != nil {
		return f.convert(data)
	}

	children := make([]arrow.ArrayData, len(f.children))
	for i, child := range f.children {
		children[i] = child.apply(data.Children()[i])
	}

	return array.NewData(f.t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// takeOriginalSchema removes the writer's Arrow schema from the footer and returns it, or nil if it has none that
// can be understood.
func takeOriginalSchema(meta *metadata.FileMetaData) (original *arrow.Schema) {
	const key = "ARROW:schema"

	text := meta.KeyValueMetadata().FindValue(key)
	if text == nil {
		return nil
	}

	for _, entry := range meta.KeyValueMetadata() {
		if entry.Key == key {
			entry.Key = ""
		}
	}

	serialized, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "="))
	if err != nil {
		return nil
	}

	// The values are right without it.
	_ = contain(func() (err error) {
		original, err = flight.DeserializeSchema(serialized, memory.DefaultAllocator)

		return err
	})

	return original
}

func (f *File) chooseForms(original *arrow.Schema) error {
	var fields []arrow.Field

	root := f.reader.ParquetReader().MetaData().Schema.Root()

	for i, read := range f.reader.Manifest.Fields {
		name := read.Field.Name
		if slices.ContainsFunc(fields, func(other arrow.Field) bool { return other.Name == name }) {
			return fmt.Errorf("two columns are named %q", name)
		}

		var hint arrow.DataType
		if original != nil && original.NumFields() == root.NumFields() {
			hint = original.Field(i).Type
		}

		chosen, err := f.formOf(name, &read, hint)
		if err = errors.Join(err, checkLists(root.Field(i))); err == nil {
			err = columns.Supported(chosen.t)
		}

		if err != nil {
			return fmt.Errorf("column %q: %w", name, err)
		}

		f.forms, fields = append(f.forms, chosen), append(fields, columns.Field(name, chosen.t))
	}

	f.schema = arrow.NewSchema(fields, nil)

	return nil
}

// formOf chooses the form of a field in a column. The hint is the writer's own type for it, or nil.
func (f *File) formOf(column string, read *pqarrow.SchemaField, hint arrow.DataType) (form, error) {
	if extension, ok := hint.(arrow.ExtensionType); ok {
		hint = extension.StorageType()
	}

	if read.IsLeaf() {
		leaf := f.reader.ParquetReader().MetaData().Schema.Column(read.ColIndex)

		chosen, warning := leafForm(read.Field.Type, leaf.LogicalType(), hint)
		if warning != "" {
			f.warnings = append(f.warnings, fmt.Sprintf("column %q %s", column, warning))
		}

		return chosen, nil
	}

	children, fields := make([]form, len(read.Children)), make([]arrow.Field, len(read.Children))

	for i := range children {
		var inner arrow.DataType
		if nested, ok := hint.(arrow.NestedType); ok && nested.NumFields() == len(children) {
			inner = nested.Fields()[i].Type
		}

		var err error
		if children[i], err = f.formOf(column, &read.Children[i], inner); err != nil {
			return form{}, err
		}

		fields[i] = columns.Field(read.Children[i].Field.Name, children[i].t)
	}

	switch read.Field.Type.ID() {
	case arrow.STRUCT:
		if f.wrapsLegacyList(read) {
			return unwrapped(children[0]), nil
		}

		return form{t: arrow.StructOf(fields...), children: children}, nil
	case arrow.LIST:
		return form{t: arrow.ListOf(children[0].t), children: children}, nil
	case arrow.MAP:
		pair := children[0].children
		t := arrow.MapOf(pair[0].t, pair[1].t)

		return form{t: t, children: []form{{t: t.Elem(), children: pair}}}, nil
	default:
		return form{}, fmt.Errorf("the type %s is not supported", read.Field.Type.Name())
	}
}

// wrapsLegacyList reports whether a struct is one that pqarrow made up: where the item of a two-level list is itself
// a list, it reads the item's annotated group as a struct around a repeated field.
func (f *File) wrapsLegacyList(read *pqarrow.SchemaField) bool {
	if len(read.Children) != 1 {
		return false
	}

	leaf := read
	for !leaf.IsLeaf() && len(leaf.Children) > 0 {
		leaf = &leaf.Children[0]
	}

	if !leaf.IsLeaf() {
		return false
	}

	node := schema.Node(f.reader.ParquetReader().MetaData().Schema.Column(leaf.ColIndex).SchemaNode())
	for ; node.Parent() != nil; node = node.Parent() {
		if isList(node) && repeated(node) && definitionLevel(node) == read.LevelInfo.DefLevel {
			return node.Name() == read.Field.Name
		}
	}

	return false
}

// unwrapped is the form of a struct that is never null, and stands for its only field.
func unwrapped(only form) form {
	return form{t: only.t, convert: func(data arrow.ArrayData) arrow.ArrayData {
		return only.apply(array.NewStructData(data).Field(0).Data())
	}}
}

// checkLists refuses the layouts of older writers' lists that pqarrow would give the wrong shape.
func checkLists(node schema.Node) error {
	group, ok := node.(*schema.GroupNode)
	if !ok {
		return nil
	}

	if parent := node.Parent(); isList(parent) && repeated(node) && group.NumFields() == 1 {
		item := group.Field(0)
		named := node.Name() == "array" || node.Name() == parent.Name()+"_tuple"
		threeLevel := isList(node) && item.Type() == schema.Group && item.(*schema.GroupNode).NumFields() == 1 &&
			item.Name() != "array" && item.Name() != node.Name()+"_tuple"

		if repeated(item) && (threeLevel || !isList(node) && !named) || node.LogicalType().Equals(schema.MapLogicalType{}) {
			return errors.New("this layout of a two-level list is not supported; write the file again with a newer tool")
		}
	}

	for i := range group.NumFields() {
		if err := checkLists(group.Field(i)); err != nil {
			return err
		}
	}

	return nil
}

func isList(node schema.Node) bool { return node.LogicalType().Equals(schema.ListLogicalType{}) }

func repeated(node schema.Node) bool { return node.RepetitionType() == parquet.Repetitions.Repeated }

func definitionLevel(node schema.Node) (level int16) {
	for ; node.Parent() != nil; node = node.Parent() {
		if node.RepetitionType() != parquet.Repetitions.Required {
			level++
		}
	}

	return level
}
