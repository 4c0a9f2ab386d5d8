package pq

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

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

		chosen, warning := leafForm(read.Field.Type, leaf, hint)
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
