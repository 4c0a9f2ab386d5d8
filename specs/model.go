package specs

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Model is a role in a spec's models: one model behind an OpenAI-compatible gateway, and what a run may ask of it.
// A limit that is nil or 0 is not given.
type Model struct {
	BaseURL   string `spec:"base_url,required" doc:"The gateway's address, such as https://api.openai.com/v1."`
	Model     string `spec:"model,required" doc:"The model's name there."`
	APIKeyEnv string `spec:"api_key_env" doc:"The environment variable that holds the key. Without one, none is sent."`

	Concurrency       int   `spec:"concurrency" min:"1" max:"4096" doc:"The most requests in flight. By default, 8."`
	RequestsPerMinute int64 `spec:"requests_per_minute" min:"1" doc:"The most requests in any minute."`
	TokensPerMinute   int64 `spec:"tokens_per_minute" min:"1" doc:"The most tokens, in and out, in any minute."`

	Prices    *Prices  `spec:"prices" doc:"What a million tokens cost, in any one currency."`
	MaxCalls  *int64   `spec:"max_calls" min:"0" doc:"The most requests that a run sends, retries included."`
	MaxTokens *int64   `spec:"max_tokens" min:"0" doc:"The most tokens, in and out, that a run spends."`
	MaxCost   *float64 `spec:"max_cost" min:"0" doc:"The most that a run spends, by the prices."`

	Timeout Duration `spec:"timeout" doc:"How long one request may take. By default, 10m."`
	Retries *int     `spec:"retries" min:"0" doc:"How often a request is repeated after a passing fault. By default, 6."`

	ResponseFormat string `spec:"response_format" enum:"auto,json_schema,json_object,none" doc:"How a schema is sent."`

	AnswersAs  []string `spec:"answers_as" doc:"Other names under which the gateway answers for this model."`
	CacheScope string   `spec:"cache_scope" doc:"Stands for base_url in the keys of stored answers."`
}

// Prices is what a million tokens cost.
type Prices struct {
	Input  float64  `spec:"input,required" min:"0" doc:"For input that is not cached."`
	Output float64  `spec:"output" min:"0" doc:"For output, reasoning included."`
	Cached *float64 `spec:"cached" min:"0" doc:"For input that the gateway had cached. By default, as other input."`
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

	// keyLike finds what few names of variables have, and most keys do: a long run of letters and digits, some lower.
	keyLike = regexp.MustCompile(`[a-z][A-Za-z0-9]{19}`)

	secretParameter = regexp.MustCompile(`(?i)(?:key|token|secret|password|sig)[^&=]*=`)
)

// checkModels finds the mistakes in the roles, which are written at n. No message quotes what may be a key.
func checkModels(models map[string]Model, n *node, problems *Problems) {
	for _, role := range slices.Sorted(maps.Keys(models)) {
		model := models[role]

		report := func(key, message string) {
			of, _ := n.find(role)
			at, _ := of.value.find(key)
			problems.Addf(at.value.at, "%q %s", "models."+role+"."+key, message)
		}

		if flaw := flawOfURL(model.BaseURL); model.BaseURL != "" && flaw != "" {
			report("base_url", flaw)
		}

		if name := model.APIKeyEnv; name != "" && (!variableName.MatchString(name) || keyLike.MatchString(name)) {
			report("api_key_env", "must be the name of an environment variable, such as OPENAI_API_KEY, and not the key")
		}

		if model.MaxCost != nil && model.Prices == nil {
			report("max_cost", "needs the role's `prices`")
		}
	}
}

func flawOfURL(text string) string {
	address, err := url.Parse(strings.TrimSpace(text))

	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return "must be a URL that starts with http:// or https://, such as http://localhost:11434/v1"
	case address.User != nil || secretParameter.MatchString(address.RawQuery):
		return "must hold no credentials; put the key into a variable, and name that in `api_key_env`"
	default:
		return ""
	}
}

// ParseModels returns the roles of any file that has `models` at its top, such as a spec, with its params in place.
// Mistakes in the rest of the file are none of its concern.
func ParseModels(file string, text []byte, params map[string]string) (map[string]Model, Problems) {
	root, problems := parseTree(file, text)
	if root == nil {
		return nil, problems
	}

	if _, found := root.find("models"); !found {
		problems.Addf(root.at, "the file has no `models` at its top")

		return nil, problems
	}

	values, _ := substitute(root, params)

	for name := range params {
		if _, taken := values[name]; !taken {
			problems.Addf(root.at, "cannot set %q: the file has no such param", name)
		}
	}

	var keys struct {
		Models map[string]Model `spec:"models,required" doc:"The roles."`
	}

	root.entries = slices.DeleteFunc(root.entries, func(e entry) bool { return e.key != "models" })

	d := &decoder{owner: "a spec", member: "key"}
	d.decodeRoot(root, &keys)
	checkModels(keys.Models, root.entries[0].value, &problems)

	return keys.Models, slices.Concat(problems, d.problems, root.allProblems()).sorted()
}
