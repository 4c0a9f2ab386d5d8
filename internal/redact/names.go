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

	// spreads is for names of objects that are full of secrets, as in {"cookies": {"sid": …}}.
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
		cancellation_token cancel_token idempotency_token request_token progress_token starting_token lock_token
		change_token creation_token update_token
		bos_token eos_token pad_token unk_token sep_token cls_token mask_token stop_token start_token end_token
		first_token last_token special_token image_token per_token
		public_key pub_key publishable_key site_key idempotency_key cache_key primary_key partition_key sort_key`)

	add(nameRule{kind: "password", proof: anyValue, glued: true, spreads: true},
		"password passwords passwd passphrase passcode")
	add(nameRule{kind: "password", proof: anyValue}, `pwd password_confirmation password_confirm
		db_pass database_pass pg_pass postgres_pass mysql_pass redis_pass smtp_pass mail_pass email_pass ftp_pass
		ssh_pass sudo_pass auth_pass default_pass user_pass admin_pass root_pass`)
	add(nameRule{kind: "private_key", proof: anyValue, glued: true}, "private_key signing_key ssh_key")
	add(nameRule{kind: "api_key", proof: anyValue, glued: true, spreads: true}, "api_key api_keys")
	add(nameRule{kind: "secret", proof: anyValue, glued: true}, `secret_key secret_access_key
		secret_key_base client_secret app_secret api_secret secret_string encryption_key`)
	add(nameRule{kind: "secret", proof: anyValue, spreads: true}, "secret")
	add(nameRule{kind: "secret", proof: oneToken, spreads: true}, "secrets")
	add(nameRule{kind: "api_key", proof: oneToken}, `access_key account_key app_key application_key auth_key
		client_key master_key service_key subscription_key license_key functions_key client_key_data`)
	add(nameRule{kind: "token", proof: anyValue}, `access_token refresh_token id_token auth_token oauth_token
		api_token bot_token bearer_token session_token security_token private_token secret_token
		github_token gh_token gitlab_token slack_token discord_token telegram_token hf_token npm_token vault_token`)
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

	r.keys = append(r.keys,
		nameRule{words: string(words), last: string(last), kind: custom, proof: anyValue, spreads: true})
	r.thorough = r.thorough || !alnum.spans(string(words))

	return nil
}

// nameTriggers look for an assignment wherever the last word of a secret's name occurs.
func (r *Redactor) nameTriggers() []trigger {
	var literals []string

	for _, rule := range slices.Concat(r.keys, builtInNames()) {
		if rule.proof != never {
			literals = append(literals, rule.literals()...)
		}
	}

	slices.Sort(literals)

	var triggers []trigger

	for _, literal := range slices.Compact(literals) {
		triggers = append(triggers, trigger{
			literal:   literal,
			anyCase:   true,
			plausible: func(rest string) bool { return !lower.at(rest, 0) },
			match:     func(s string, at int) Finding { return r.assignment(s, at+len(literal)) },
		})
	}

	return triggers
}

// literals returns words of which every name of the rule has one, with no small letter after it.
func (rule *nameRule) literals() []string {
	// These last words are everywhere, so the sieve looks for the word before them.
	before, common := map[string]string{
		"string": "secret", "data": "key", "base": "key", "confirm": "password", "confirmation": "password",
	}[rule.last]
	if common && rule.kind != custom {
		return []string{before, before + rule.last}
	}

	return []string{rule.last}
}

// nameIndex holds rules by a hash of their last two letters.
type nameIndex [256][]nameRule

func indexNames(rules []nameRule) *nameIndex {
	index := &nameIndex{}
	for _, rule := range rules {
		index[hashEnding(rule.words)] = append(index[hashEnding(rule.words)], rule)
	}

	return index
}

func hashEnding(name string) byte {
	return toLower(byteAt(name, len(name)-2))*31 + toLower(byteAt(name, len(name)-1))
}

func (r *Redactor) lookUp(name string) *nameRule {
	// A number after a name, as in password2 or cookie.0, changes nothing.
	stem := name
	for (digit|separator).at(stem, len(stem)-1) || oneOf(stem, len(stem)-1, "[]") {
		stem = stem[:len(stem)-1]
	}

	if len(stem) < len(name) && Marked(name) {
		return nil
	}

	for i := range r.keys {
		if rule := &r.keys[i]; rule.ends(stem) || rule.ends(name) {
			return rule
		}
	}

	rules := r.names[hashEnding(stem)]
	for i := range rules {
		if rule := &rules[i]; rule.ends(stem) {
			if rule.isOrdinary(stem) {
				return nil
			}

			return rule
		}
	}

	return nil
}

// isOrdinary reports whether a name that ends in a word of many meanings is likely to have another one.
func (rule *nameRule) isOrdinary(name string) bool {
	switch rule.words {
	case "key":
		// Only a setting such as MAPS_KEY is a secret; not a map's key or a record's.
		return classesOf(name)&lower != 0 || len(name) == len(rule.words)
	case "pass":
		// Not FAIL_TO_PASS, boarding_pass or a test runner's PASS.
		return name != "pass" && !strings.HasSuffix(name, ".pass")
	default:
		return false
	}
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
