package pq

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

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

	node := f.reader.ParquetReader().MetaData().Schema.Column(leaf.ColIndex).SchemaNode()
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
