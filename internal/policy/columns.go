package policy

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowmill/rowmill/internal/columns"
)

// The columns of a rollout row.
const (
	EpisodeColumn    = "episode_id"
	StepColumn       = "step"
	ObsColumn        = "obs"
	MaskColumn       = "action_mask"
	ActionColumn     = "action"
	ActionNameColumn = "action_name"
	LogprobColumn    = "logprob"
	ProbsColumn      = "probs"
	EstimatedColumn  = "logprob_estimated"
	RewardColumn     = "reward"
	CostsColumn      = "costs"
	CostNamesColumn  = "cost_names"
	TerminatedColumn = "terminated"
	TruncatedColumn  = "truncated"
	NextObsColumn    = "next_obs"
	VersionColumn    = "reward_version"
	TaskColumn       = "task_id"
)

// IsNumber reports whether a [Column] may read values of a type as numbers. True is 1, and false is 0. Text may do,
// as that is the type of a JSON field which is always null.
func IsNumber(t arrow.DataType) bool {
	id := t.ID()

	return arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) || id == arrow.BOOL || untyped(t)
}

// IsList reports whether it may read them as lists of numbers.
func IsList(t arrow.DataType) bool {
	list, ok := t.(*arrow.ListType)

	return ok && IsNumber(list.Elem()) || untyped(t)
}

func untyped(t arrow.DataType) bool { return t.ID() == arrow.NULL || t.ID() == arrow.STRING }

// Column reads one column of a batch, whatever kind of number its writer chose. Its errors name it, but not the row.
type Column struct {
	name   string
	values arrow.Array

	// items is the values, or if those are lists, what is in them.
	items  arrow.Array
	number func(item int) float64
}

// ColumnOf returns a reader. A column that the rows lack is all null.
func ColumnOf(rows arrow.RecordBatch, name string) Column {
	c := Column{name: name, values: columns.Named(rows, name)}
	if c.values == nil {
		c.values = array.NewNull(int(rows.NumRows()))
	}

	c.items = c.values
	if lists, ok := c.values.(*array.List); ok {
		c.items = lists.ListValues()
	}

	c.number = numbersOf(c.items)

	return c
}

func numbersOf(values arrow.Array) func(int) float64 {
	switch values := values.(type) {
	case *array.Float32:
		return func(i int) float64 { return float64(values.Value(i)) }
	case *array.Float64:
		return values.Value
	case *array.Int64:
		return func(i int) float64 { return float64(values.Value(i)) }
	case *array.Boolean:
		return func(i int) float64 {
			if values.Value(i) {
				return 1
			}

			return 0
		}
	default:
		return func(i int) float64 {
			number, err := strconv.ParseFloat(values.ValueStr(i), 64)
			if err != nil {
				return math.NaN()
			}

			return number
		}
	}
}

// IsNull reports whether a row has no value.
func (c Column) IsNull(row int) bool { return columns.IsNull(c.values, row) }

// Text returns a value of any type as text, and null as "". It may share the batch's memory.
func (c Column) Text(row int) string {
	if c.IsNull(row) {
		return ""
	}

	return columns.IDText(c.values, row)
}

// Texts returns a list as texts, or nil. They may share the batch's memory.
func (c Column) Texts(row int) (texts []string) {
	if lists, ok := c.values.(*array.List); ok && lists.IsValid(row) {
		for from, to := lists.ValueOffsets(row); from < to; from++ {
			texts = append(texts, c.items.ValueStr(int(from)))
		}
	}

	return texts
}

// Number returns a value that is finite, also as a float32.
func (c Column) Number(row int) (float64, error) { return c.item(row, "is") }

func (c Column) item(at int, verb string) (float64, error) {
	if columns.IsNull(c.items, at) {
		return 0, fmt.Errorf("`%s` %s null", c.name, verb)
	}

	number := c.number(at)
	if math.IsNaN(number) && untyped(c.items.DataType()) {
		return 0, fmt.Errorf("`%s` %s a text, not a number", c.name, verb)
	}

	if !(math.Abs(number) <= math.MaxFloat32) {
		return 0, fmt.Errorf("`%s` %s %v, which is no finite 32-bit number", c.name, verb, number)
	}

	return number, nil
}

// Index returns a whole number that is not negative.
func (c Column) Index(row int) (int, error) {
	number, err := c.Number(row)
	if err == nil && (number < 0 || number > math.MaxInt32 || number != math.Trunc(number)) {
		return 0, fmt.Errorf("`%s` is %v, but must be a whole number that counts from 0", c.name, number)
	}

	return int(number), err
}

// Flag returns true or false, which may be written as 1 or 0.
func (c Column) Flag(row int) (bool, error) {
	number, err := c.Number(row)
	if err == nil && number != 0 && number != 1 {
		err = fmt.Errorf("`%s` is %v, but must be true or false", c.name, number)
	}

	return number == 1, err
}

// Flags returns a list of those, or nil for null.
func (c Column) Flags(row int) ([]bool, error) {
	if c.IsNull(row) {
		return nil, nil
	}

	numbers, err := List[float64](c, row)
	flags := make([]bool, len(numbers))

	for i, number := range numbers {
		if flags[i] = number == 1; number != 0 && number != 1 {
			return nil, fmt.Errorf("`%s` has %v, but must have only true and false", c.name, number)
		}
	}

	return flags, err
}

// List returns a list of numbers, each as [Column.Number] does.
func List[T float32 | float64](c Column, row int) ([]T, error) {
	if c.IsNull(row) {
		return nil, fmt.Errorf("`%s` is null", c.name)
	}

	lists, ok := c.values.(*array.List)
	if !ok {
		return nil, fmt.Errorf("`%s` is a text, not a list; an extend step can make it one, with `%[1]s::DOUBLE[]`", c.name)
	}

	from, to := lists.ValueOffsets(row)
	list := make([]T, to-from)

	for i := range list {
		number, err := c.item(int(from)+i, "has")
		if err != nil {
			return nil, err
		}

		list[i] = T(number)
	}

	return list, nil
}

// AppendList adds a list to a column of lists of that type, and nil as null.
func AppendList[T bool | float32 | float64 | string](column array.Builder, list []T) {
	lists := column.(*array.ListBuilder)
	if lists.Append(list != nil); len(list) > 0 {
		lists.ValueBuilder().(interface{ AppendValues([]T, []bool) }).AppendValues(list, nil)
	}
}

// AppendName adds a name to a column of text, and "" as null.
func AppendName(column array.Builder, name string) {
	if name == "" {
		column.AppendNull()
	} else {
		column.(*array.StringBuilder).Append(name)
	}
}
