package redact

import (
	"errors"
	"slices"
	"strings"
)

// proof is how much a value must look like a secret before its name makes it one.
type proof int

const (
	never    proof = iota // the name only resembles a secret's
	anyValue              // all but blanks, references and the like
	oneToken              // a run of characters that is no plain word
	random                // a long run of letters and digits
)

// nameRule is about the names that end in some words.
type nameRule struct {
	// words are in lower case, and last is the last of them.
	words, last string

	kind  string
	proof proof

	// glued lets the words follow other letters directly, as in PGPASSWORD.
	glued bool

	// spreads makes the members of an object secrets too, as in {"cookies": {"sid": …}}.
	spreads bool
}

const custom = "custom"

// builtInNames lists the rules. The first that matches a name decides.
func builtInNames() []nameRule {
	var rules []nameRule

	add := func(rule nameRule, names string) {
		for name := range strings.FieldsSeq(names) {
			rule.words, rule.last = strings.ReplaceAll(name, "_", ""), name[strings.LastIndex(name, "_")+1:]
			rules = append(rules, rule)
		}
	}

	add(nameRule{}, `page_token next_token continuation_token pagination_token cursor_token sync_token resume_token
		cancellation_token cancel_token idempotency_token request_token progress_token
		bos_token eos_token pad_token unk_token sep_token cls_token mask_token stop_token start_token end_token
		first_token last_token special_token image_token per_token
		public_key pub_key publishable_key site_key idempotency_key cache_key primary_key partition_key sort_key`)

	add(nameRule{kind: "password", proof: anyValue, glued: true, spreads: true},
		"password passwords passwd passphrase passcode")
	add(nameRule{kind: "password", proof: anyValue}, `pwd password_confirmation password_confirm
		db_pass smtp_pass mail_pass user_pass admin_pass root_pass`)
	add(nameRule{kind: "private_key", proof: anyValue, glued: true}, "private_key signing_key ssh_key")
	add(nameRule{kind: "api_key", proof: anyValue, glued: true, spreads: true}, "api_key api_keys")
	add(nameRule{kind: "secret", proof: anyValue, glued: true}, `secret_key secret_access_key secret_key_base
		client_secret app_secret api_secret secret_string encryption_key`)
	add(nameRule{kind: "secret", proof: anyValue, spreads: true}, "secret")
	add(nameRule{kind: "secret", proof: oneToken, spreads: true}, "secrets")
	add(nameRule{kind: "api_key", proof: oneToken}, `access_key account_key app_key application_key auth_key
		client_key master_key service_key subscription_key license_key functions_key client_key_data`)
	add(nameRule{kind: "token", proof: anyValue}, `access_token refresh_token id_token auth_token oauth_token
		api_token bot_token bearer_token session_token security_token private_token secret_token`)
	add(nameRule{kind: "authorization", proof: anyValue}, "authorization")
	add(nameRule{kind: "cookie", proof: oneToken, spreads: true}, "cookie cookies")
	add(nameRule{kind: "token", proof: oneToken, glued: true}, "token")
	add(nameRule{kind: "password", proof: oneToken}, "pass")
	add(nameRule{kind: "secret", proof: oneToken}, "credential credentials auth")
	add(nameRule{kind: "api_key", proof: random}, "key")

	return rules
}

// separator is what may stand between the words of a name.
const separator = underscore | hyphen | dot | blank

func (r *Redactor) addKey(key string) error {
	var words []byte

	for i := range len(key) {
		if !separator.at(key, i) {
			words = append(words, toLower(key[i]))
		}
	}

	if len(words) < 2 {
		return errors.New("a key needs at least two characters besides separators")
	}

	last := words[len(words)-max(2, len(lastWord(key))):]

	r.names = append(r.names,
		nameRule{words: string(words), last: string(last), kind: custom, proof: anyValue, spreads: true})
	r.thorough = r.thorough || !alnum.spans(string(words))

	return nil
}

// nameTriggers look for an assignment wherever the last word of a secret's name occurs.
func (r *Redactor) nameTriggers() []trigger {
	var literals []string

	for _, rule := range r.names {
		if rule.proof != never {
			literals = append(literals, rule.literal())
		}
	}

	// After sorting, a literal comes right after any that it starts with, and those cover it.
	slices.Sort(literals)

	var triggers []trigger

	for _, literal := range literals {
		if len(triggers) == 0 || !strings.HasPrefix(literal, triggers[len(triggers)-1].literal) {
			triggers = append(triggers, trigger{literal: literal, anyCase: true, match: r.assignment})
		}
	}

	return triggers
}

// literal returns a word that every name of the rule has near its end.
func (rule *nameRule) literal() string {
	if rule.kind != custom {
		// Words such as "data" and "string" would stop the sieve for nothing.
		for _, word := range [...]string{"key", "secret", "pass"} {
			if strings.Contains(rule.words, word) {
				return word
			}
		}
	}

	return rule.last
}

// Label is what a name says about the value under it. The zero Label says nothing.
type Label struct {
	rule *nameRule
}

// Label looks up a name. Within is the label of the object, struct or map that has a member of that name.
func (r *Redactor) Label(within Label, name string) Label {
	if rule := r.lookUp(name); rule != nil && rule.proof != never {
		return Label{rule}
	}

	if within.rule != nil && (holdsValue(name) || within.rule.spreads && !describes(name)) {
		return within
	}

	return Label{}
}

// NamesPair reports whether a member's value names the member "value" beside it, as in {"key": …, "value": …}.
func NamesPair(member string) bool { return listed(" key name ", member) }

// Member is [Redactor.Label] for a member of an object whose key or name, see [NamesPair], has the label paired.
func (r *Redactor) Member(within, paired Label, name string) Label {
	if paired.rule != nil && holdsValue(name) {
		return paired
	}

	return r.Label(within, name)
}

func holdsValue(name string) bool {
	return listed(" value values stringvalue string_value arrayvalue array_value ", name)
}

// describes reports whether a member tells about its object, as the keywords of JSON Schema do.
func describes(name string) bool {
	const words = ` type types description title format pattern enum const default example examples required ref of
		 properties items length minimum maximum comment schema nullable name names id label placeholder hint
		 user username domain path url site expires at date created updated status version in env policy `

	return listed(words, strings.TrimPrefix(lastWord(name), "$"))
}

func (r *Redactor) lookUp(name string) *nameRule {
	// A number after a name, as in password2 or cookie.0, changes nothing.
	stem := strings.TrimRight(name, "0123456789_.-[] ")
	if stem == "" {
		return nil
	}

	last := toLower(stem[len(stem)-1])

	for i := range r.names {
		rule := &r.names[i]

		if rule.words[len(rule.words)-1] == last && rule.ends(stem) || rule.kind == custom && rule.ends(name) {
			// A key is mostly a map's or a record's. Only a setting such as MAPS_KEY is likely to be a secret.
			if rule.proof == random && (classesOf(name)&lower != 0 || len(stem) == len(rule.words)) {
				return nil
			}

			return rule
		}
	}

	return nil
}

// ends reports whether a name ends in the rule's words.
func (rule *nameRule) ends(name string) bool {
	at := len(name)

	for i := len(rule.words) - 1; i >= 0; i-- {
		// Separators count only before the last word, which the sieve looks for in one piece.
		for i < len(rule.words)-len(rule.last) && separator.at(name, at-1) {
			at--
		}

		if at--; at < 0 || toLower(name[at]) != rule.words[i] {
			return false
		}
	}

	return rule.glued || startsNameWord(name, at)
}

// startsNameWord reports whether a word of a name starts at name[i], in snake, kebab or camel case.
func startsNameWord(name string, i int) bool {
	return !letter.at(name, i-1) || upper.at(name, i) && (lower.at(name, i-1) || lower.at(name, i+1))
}

func lastWord(name string) string {
	end := len(strings.TrimRight(name, "_-. \t"))

	start := end
	for start > 0 && !separator.at(name, start-1) {
		if start--; letter.at(name, start-1) && startsNameWord(name, start) {
			break
		}
	}

	return name[start:end]
}
