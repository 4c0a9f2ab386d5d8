package asset

import "regexp"

var fileName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// File returns where an asset belongs below a folder, with slashes. A name that is not a plain one gives way to the
// start of the content's hash.
func (a *Asset) File() string {
	name := a.Name
	if !fileName.MatchString(name) {
		name = "asset-" + a.SHA256()[:16]
	}

	switch a.Kind {
	case Skill:
		return name + "/SKILL.md"
	case SQL:
		return name + ".sql"
	case Script:
		return name + ".sh"
	case Workflow:
		return name + ".yaml"
	default:
		return name + ".md"
	}
}
