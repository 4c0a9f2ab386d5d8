// Package specs is the YAML language that pipelines are written in: it parses a spec, hashes it, and decodes each
// step's options. It knows no module by name, and leaves the links between steps to the engine.
//
// # Declaring options
//
// A module declares its options once, as the tags of a struct whose initial value holds the defaults. [Step.Decode],
// [Describe] and [JSONSchema] all read that declaration.
//
//	type options struct {
//		Where specs.Expr `spec:"where,required" doc:"Rows stay where this is true."`
//		Ngram int        `spec:"ngram" min:"1" max:"64" doc:"Words in a gram."`
//		Drop  string     `spec:"drop" enum:"all,none" doc:"Which rows go."`
//		Name  string     `spec:"name" pattern:"[a-z]+" doc:"What to call it."`
//	}
//
// A field without a spec tag is no option, but the options of an embedded struct count as the outer struct's own.
// A required option may not be empty. A pattern must match the whole value. On a list or a map, min, max, enum and
// pattern apply to each value in it.
//
// An option's type is one of:
//
//   - string, bool, int, int64 or float64
//   - [Expr], [Column], [StepRef], [Columns], [Size], [Duration], [JSON] or [Switch]
//   - a struct of further options
//   - *T, which stays nil unless the spec has the option
//   - []T, for which a single value is a list of one
//   - map[string]T
//
// A list or a map in the spec replaces the default one whole. A struct keeps the defaults that the spec leaves alone.
//
// # Values
//
// Every scalar in a spec is text until the option's Go type says how to read it. So "${n}" can be a number, true can
// be an SQL expression, and 007 stays 007. Null is the exception: it means that the option is absent.
// Inside a [JSON] option there is no Go type to ask, so values have the types that they are written with.
package specs
