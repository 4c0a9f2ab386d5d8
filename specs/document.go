package specs

import (
	"reflect"
	"slices"
)

// Document is a file in the language of specs that is no pipeline, such as an evaluator or the plan of an experiment.
// It has no params, so ${NAME} in it is plain text.
type Document struct {
	// SHA256 identifies what the file means, as [Spec.SHA256] does.
	SHA256 string

	root *node
}

// ParseDocument reads a map in YAML or JSON into the struct that keys points to, which declares its keys as a module
// does its options. Kind is what messages call the file, such as "an evaluator". A key named models, of the type
// map[string]Model, is checked as a spec's is.
//
// The document is nil if the text is not a map in valid YAML.
func ParseDocument(file string, text []byte, kind string, keys any) (*Document, Problems) {
	root, problems := parseTree(file, text)
	if root == nil {
		return nil, problems
	}

	if root.kind != mapNode {
		problems.Addf(root.at, "%s is a map, not %s", kind, root.summary())
		return nil, problems
	}

	d := &decoder{owner: kind, member: "key"}
	d.decodeRoot(root, keys)

	if written, found := root.find("models"); found {
		checkModels(modelsIn(keys), written.value, &problems)
	}

	return &Document{SHA256: digest(root), root: root}, slices.Concat(problems, d.problems, root.allProblems()).sorted()
}

// modelsIn returns the roles among a document's keys, if it has any.
func modelsIn(keys any) map[string]Model {
	v, f, err := formOfOptions(keys)
	if err != nil {
		return nil
	}

	for _, field := range f.fields {
		if field.name == "models" {
			models, _ := reflect.TypeAssert[map[string]Model](v.FieldByIndex(field.index))
			return models
		}
	}

	return nil
}

// Locate returns where a key is written, as [Step.Locate] does for an option.
func (d *Document) Locate(key string) Pos {
	return d.root.locate(key, d.root.at)
}
