package specs

import (
	"cmp"
	"slices"
	"time"
)

// Spec is a parsed pipeline, with its params in place.
type Spec struct {
	File        string
	Name        string
	Version     int
	Description string
	Owner       string

	// Params holds the value that each param has in this run. References to the window are left as they are written.
	Params map[string]string

	// Schedule is nil if the spec has none.
	Schedule *Schedule

	// Models holds the roles that steps can ask, by name.
	Models map[string]Model

	// Window is the one that is in place in the steps.
	Window Window

	// SHA256 identifies what the file means, whatever its layout and whichever params were set.
	SHA256 string

	Steps []*Step

	// VersionAt is where the version is written, or else the start of the spec.
	VersionAt Pos
}

// specKeys is the top level of a spec.
type specKeys struct {
	Name        string `spec:"name,required" pattern:"[A-Za-z0-9][A-Za-z0-9_.-]*" doc:"The pipeline's name."`
	Version     int    `spec:"version" min:"1" doc:"The version of the pipeline that this file is."`
	Description string `spec:"description" doc:"What the pipeline is for."`
	Owner       string `spec:"owner" doc:"Who looks after it."`
	Params      *node  `spec:"params" doc:"Values for ${NAME}, each with its default. --set NAME=VALUE replaces one."`
	Steps       *node  `spec:"steps,required" doc:"What the pipeline does."`

	Schedule *Schedule        `spec:"schedule" doc:"The windows that backfill and schedule run."`
	Models   map[string]Model `spec:"models" doc:"The models that steps can ask, each under the name of its role."`
}

func newSpecKeys() *specKeys {
	return &specKeys{Version: 1}
}

// Values is what a spec is given from outside.
type Values struct {
	// Params replace the defaults of params.
	Params map[string]string

	// Window is FROM..TO, or empty for a stand-in. Dates, and times without an offset, are in the schedule's zone.
	Window string
}

// Parse reads a spec in YAML or JSON. The file's name is for positions only.
//
// Beside any problems it returns as much of the spec as it could read, so that the caller can look for further ones.
// Such a spec must not be run. It is nil if the text is not a map in valid YAML.
func Parse(file string, text []byte, given Values) (*Spec, Problems) {
	root, problems := parseTree(file, text)
	if root == nil {
		return nil, problems
	}

	if root.kind != mapNode {
		problems.Addf(root.at, "a spec is a map with a name and steps, not %s", root.summary())
		return nil, problems
	}

	spec := &Spec{File: file, SHA256: digest(root)}
	spec.Params, problems = substitute(root, given.Params)

	keys := newSpecKeys()
	d := &decoder{owner: "a spec", member: "key"}
	d.decodeRoot(root, keys)

	spec.Name, spec.Version, spec.Description, spec.Owner = keys.Name, keys.Version, keys.Description, keys.Owner

	version, _ := root.find("version")
	spec.VersionAt = cmp.Or(version.at, root.at)

	zone := time.UTC
	if written, _ := root.find("schedule"); keys.Schedule != nil {
		spec.Schedule, zone = keys.Schedule, checkSchedule(keys.Schedule, written.value, &problems)
	}

	if written, _ := root.find("models"); keys.Models != nil {
		spec.Models = keys.Models
		checkModels(keys.Models, written.value, &problems)
	}

	var err error
	if spec.Window, err = parseWindow(given.Window, zone); err != nil {
		problems.Addf(Pos{File: file}, "%v", err)
	}

	if keys.Steps != nil {
		spec.Window.fill(keys.Steps, "")
		spec.Steps = parseSteps(keys.Steps, &problems)
	}

	return spec, slices.Concat(problems, d.problems, root.allProblems()).sorted()
}
