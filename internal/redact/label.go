package redact

import "strings"

// Label is what a name says about the value under it. The zero Label says nothing.
type Label struct {
	rule *nameRule

	// spreads makes the members of an object secrets too.
	spreads bool

	doubt doubt
}

// doubt is how unsure it is that a name speaks of the value at all. The value has to make up for it.
type doubt uint8

const (
	noDoubt     doubt = iota
	littleDoubt       // anything but a flag or a variable's name will do
	someDoubt         // it must be no word
	muchDoubt         // it must be long and look random
)

// Label looks up a name. Within is the label of the object, struct or map that has a member of that name.
func (r *Redactor) Label(within Label, name string) Label {
	rule := r.lookUp(name)
	if rule != nil && rule.proof != never {
		// Under a longer name in the singular, such as reset_password, an object is more likely an action's.
		isContainer := rule.kind == custom || strings.HasSuffix(rule.words, "s") || len(name) == len(rule.words)

		return Label{rule: rule, spreads: rule.spreads && isContainer}
	}

	if within.rule != nil && (HoldsValue(name) || within.spreads && !describes(name)) {
		return within
	}

	// The sieve rules out most names faster than taking them apart would.
	if rule != nil || r.sieve.next(name, 0) == len(name) {
		return Label{}
	}

	return r.qualified(name)
}

// NamesPair reports whether a member's value names the member "value" beside it, as in {"key": …, "value": …}.
func NamesPair(member string) bool { return listed(" key name ", member) }

// Member is [Redactor.Label] for a member of an object whose key or name, see [NamesPair], has the label paired.
func (r *Redactor) Member(within, paired Label, name string) Label {
	if paired.rule != nil && HoldsValue(name) {
		return paired
	}

	return r.Label(within, name)
}

// HoldsValue reports whether a member is the value of its object, which the name of the object speaks for.
func HoldsValue(name string) bool {
	return listed(" value values stringvalue string_value arrayvalue array_value ", name)
}

// describes reports whether a member tells about its object, as the keywords of JSON Schema do.
func describes(name string) bool {
	const words = ` type types description title format pattern enum const default example examples required ref of
		 properties items length minimum maximum comment schema nullable encoding widget name names id label
		 placeholder hint user username domain path url site expires at date created updated status version in env
		 policy `

	return listed(words, strings.TrimPrefix(lastWord(name), "$"))
}

// qualified looks up a name whose last words only say which of several secrets it is, as in DB_PASSWORD_PROD.
func (r *Redactor) qualified(name string) Label {
	// A number is not part of a word here, so "v" stands for v2 and "b" for b64.
	const qualifiers = ` prod production prd staging stage stg dev development test testing qa uat local live sandbox
		 preview old new current previous primary secondary backup admin ro rw readonly v value plain plaintext b base `

	const attributes = " address arn digest endpoint file fingerprint hash hashed sha md uri uuid "

	var (
		label Label
		words [2]string
	)

	for i := 0; i < len(words) && label.rule == nil && name != ""; i++ {
		end := (digit | separator).back(name, len(name), maxName)
		words[i] = lastWord(name[:end])
		name = name[:end-len(words[i])]
		label.rule = r.lookUp(name)
	}

	if label.rule == nil || label.rule.proof == never {
		return Label{}
	}

	for _, word := range words {
		switch {
		case word == "" || listed(qualifiers, word):
		case label.rule.proof == anyValue && upper.spans(word) && !describes(word) && !listed(attributes, word):
			// In a setting, any other word may be a service's or a customer's: API_KEY_MAPS.
			label.doubt = muchDoubt
		default:
			return Label{}
		}
	}

	return label
}

// After returns what an item of a list says about the next: a flag about its argument, or a name about its value.
// OpensPair tells that the item is the first of a tuple, a call's arguments or a list within a list.
func (r *Redactor) After(item string, opensPair bool) Label {
	if len(item) > maxName || !(urlSafe | dot).spans(item) || strings.HasPrefix(item, "--no-") {
		return Label{}
	}

	switch own := r.Label(Label{}, item); {
	case own.rule == nil:
		return Label{}
	case item[0] == '-':
		return Label{rule: own.rule, doubt: max(own.doubt, littleDoubt)}
	case opensPair:
		return Label{rule: own.rule, doubt: max(own.doubt, someDoubt)}
	default:
		return Label{rule: own.rule, doubt: muchDoubt}
	}
}

// opensPair tells [Redactor.After] about the string whose quote mark is s[open].
func opensPair(s string, open int) bool {
	if byteAt(s, open-1) == 'b' {
		open--
	}

	bracket := (space|backslash).back(s, open, maxJudged) - 1

	return oneOf(s, bracket, "(") || oneOf(s, bracket, "[") && oneOf(s, space.back(s, bracket, maxJudged)-1, "[(,")
}
