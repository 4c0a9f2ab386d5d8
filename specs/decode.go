package specs

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rowmill/rowmill/internal/suggest"
)

const commaHint = "; inside {…} a comma ends a value, so put a value that has one in quotes"

// decoder fills Go values from nodes. It goes on after a problem, and leaves the value concerned as it was. It skips
// broken nodes in silence: their problems are in the tree.
type decoder struct {
	// owner and member word the messages about the outermost map: "filter" and "option", or "a step" and "key".
	owner, member string

	// elsewhere, if not empty, is the hint for an unknown key of the outermost map that is near no known one.
	elsewhere string

	// lenient says that required options may have been written in the wrong place, which is already reported.
	lenient bool

	refs     []StepRef
	exprs    []Expr
	problems Problems
}

// decodeRoot fills the struct that options points to.
func (d *decoder) decodeRoot(n *node, options any) {
	v, f, err := formOfOptions(options)
	if err != nil {
		d.problems.Addf(n.at, "%s declares its options wrongly: %v", d.owner, err)
		return
	}

	d.decode(n, f, v, "")
}

// decode fills v from n. The path is the option's, as [Step.Locate] takes it.
func (d *decoder) decode(n *node, f *form, v reflect.Value, path string) {
	if f.kind == rawForm {
		v.Set(reflect.ValueOf(n))
		return
	}

	if n.kind == brokenNode {
		return
	}

	switch {
	case f.kind == pointerForm:
		d.decodePointer(n, f, v, path)
	case f.kind == listForm:
		d.decodeList(n, f, v, path)
	case f.kind == columnsForm:
		v.Set(reflect.ValueOf(d.columns(n, path)))
	case f.kind == switchForm:
		d.decodeSwitch(n, f, v, path)
	case f.kind == jsonForm && n.kind == mapNode:
		v.Set(reflect.ValueOf(JSON{Text: string(d.appendJSON(nil, inOrder(n, path), path)), At: n.at}))
	case f.kind == structForm && n.kind == mapNode:
		d.decodeStruct(n, f, v, path)
	case f.kind == mapForm && n.kind == mapNode:
		d.decodeMap(n, f, v, path)
	case n.kind == textNode:
		d.decodeScalar(n, f, v, path)
	default:
		d.mismatch(n, f.expected(), path)
	}
}

// subject names what is at path.
func (d *decoder) subject(path string) string {
	if path == "" {
		return d.owner
	}

	return strconv.Quote(path)
}

func (d *decoder) mismatch(n *node, expected, path string) {
	d.problems.Addf(n.at, "%s must be %s, not %s", d.subject(path), expected, n.summary())
}

func below(path, key string) string {
	if path == "" {
		return key
	}

	return path + "." + key
}

func (d *decoder) decodePointer(n *node, f *form, v reflect.Value, path string) {
	// A default may be shared with other steps, so it is copied and never written through.
	fresh := reflect.New(v.Type().Elem())
	if !v.IsNil() {
		fresh.Elem().Set(v.Elem())
	}

	d.decode(n, f.elem, fresh.Elem(), path)
	v.Set(fresh)
}

func (d *decoder) decodeList(n *node, f *form, v reflect.Value, path string) {
	items := n.asList()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))

	for i, item := range items {
		itemPath := path
		if n.kind == listNode {
			itemPath = below(path, strconv.Itoa(i))
		}

		d.decode(item, f.elem, v.Index(i), itemPath)
	}
}

func (d *decoder) decodeMap(n *node, f *form, v reflect.Value, path string) {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(n.entries)))

	for _, e := range n.entries {
		if !d.hasValue(e, path) {
			continue
		}

		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(e.value, f.elem, value, below(path, e.key))
		v.SetMapIndex(reflect.ValueOf(e.key).Convert(v.Type().Key()), value)
	}
}

// hasValue refuses null under a key that the user chose. To skip it would lose a column or a share in silence.
func (d *decoder) hasValue(e entry, path string) bool {
	switch {
	case e.stray:
		d.problems.Addf(e.at, "%q in %q has no value%s", e.key, path, commaHint)
	case e.value.kind == nullNode:
		d.problems.Addf(e.at, `%q in %q has no value; for the word null, write "null"`, e.key, path)
	}

	return e.value.kind != nullNode
}

func (d *decoder) decodeSwitch(n *node, f *form, v reflect.Value, path string) {
	on, ok := parseBool(n.text)

	switch {
	case n.kind == mapNode:
		v.Field(switchOn).SetBool(true)
		d.decodeStruct(n, f.elem, v.Field(switchOptions), path)
	case !ok:
		d.mismatch(n, f.expected(), path)
	case on:
		// As an empty map, so that a required option is missed.
		d.decodeSwitch(&node{kind: mapNode, at: n.at}, f, v, path)
	default:
		v.Field(switchOn).SetBool(false)
	}
}

func (d *decoder) decodeStruct(n *node, f *form, v reflect.Value, path string) {
	reported := d.checkKeys(n, namesOf(f.fields), path)

	for _, option := range f.fields {
		e, given := n.find(option.name)

		switch {
		case given && option.required && e.value.isEmpty():
			d.problems.Addf(e.value.at, "%q is empty", below(path, option.name))
		case given:
			d.decode(e.value, option.form, v.FieldByIndex(option.index), below(path, option.name))
		case option.required && !d.lenient && !slices.Contains(reported, option.name):
			d.problems.Addf(n.at, "%s needs the %s %q", d.subject(path), d.member, option.name)
		}
	}
}

// checkKeys reports the keys of n that are unknown or stray, and returns the known ones that they were meant to be.
func (d *decoder) checkKeys(n *node, known []string, path string) (meant []string) {
	for _, e := range n.entries {
		if slices.Contains(known, e.key) {
			// As an absent option, the n of {by: topic, n} would be lost in silence.
			if e.stray {
				d.problems.Addf(e.at, "%q has no value%s", below(path, e.key), commaHint)
				meant = append(meant, e.key)
			}

			continue
		}

		hint := suggest.Hint(e.key, known)
		beforeColon, _, _ := strings.Cut(e.key, ":")

		switch near, ok := suggest.Nearest(e.key, known); {
		case slices.Contains(known, beforeColon):
			hint, meant = "; a colon needs a space after it", append(meant, beforeColon)
		case e.stray:
			hint = commaHint
		case ok:
			meant = append(meant, near)
		case path == "" && d.elsewhere != "":
			hint = d.elsewhere
		}

		d.problems.Addf(e.at, "%s has no %s %q%s", d.subject(path), d.member, e.key, hint)
	}

	return meant
}

func (d *decoder) columns(n *node, path string) Columns {
	columns := Columns{}

	if n.kind != mapNode {
		var names []Column

		d.decodeList(n, &form{elem: &form{kind: columnForm}}, reflect.ValueOf(&names).Elem(), path)

		for _, name := range names {
			columns = append(columns, NamedExpr{Column: name})
		}
	}

	for _, e := range n.entries {
		column := NamedExpr{Column: Column{Name: e.key, At: e.at}}

		if isBlank(e.key) {
			d.problems.Addf(e.at, "a column in %q has no name", path)
		} else if d.hasValue(e, path) {
			d.decode(e.value, &form{kind: exprForm}, reflect.ValueOf(&column.Expr).Elem(), below(path, e.key))
		}

		columns = append(columns, column)
	}

	return columns
}

func (n *node) isEmpty() bool {
	return n.kind == textNode && isBlank(n.text) ||
		n.kind == listNode && len(n.items) == 0 ||
		n.kind == mapNode && len(n.entries) == 0
}

func isBlank(text string) bool {
	return strings.TrimSpace(text) == ""
}
