package redact

import (
	b64 "encoding/base64"
	"fmt"
	"strings"
)

// shape is a kind of key that starts with a known prefix.
type shape struct {
	kind     string
	prefixes string

	// body is what follows the prefix: at least min bytes of it.
	body class
	min  int

	// random is for prefixes that also start ordinary names. The body must then look random.
	random bool
}

// shapes lists the keys. Those of the kind api_key are tried last.
func shapes() []shape {
	return []shape{
		{kind: "aws_access_key", prefixes: "AKIA ASIA ABIA ACCA", body: upper | digit, min: 16},
		{kind: "aws_bedrock_key", prefixes: "ABSKQmVkcm9ja0 bedrock-api-key-", body: base64, min: 40},
		{kind: "google_api_key", prefixes: "AIza", body: urlSafe, min: 30},
		{kind: "google_oauth", prefixes: "ya29.", body: urlSafe | dot, min: 20},
		{kind: "google_oauth", prefixes: "GOCSPX-", body: urlSafe, min: 20},
		{kind: "google_oauth", prefixes: "1//0", body: urlSafe, min: 40, random: true},
		{kind: "alibaba_access_key", prefixes: "LTAI", body: alnum, min: 12, random: true},
		{kind: "anthropic_key", prefixes: "sk-ant-", body: urlSafe, min: 20},
		{kind: "langfuse_key", prefixes: "sk-lf-", body: urlSafe, min: 20},
		{kind: "openrouter_key", prefixes: "sk-or-v1-", body: alnum, min: 20},
		{kind: "openai_key", prefixes: "sk-proj- sk-svcacct- sk-admin-", body: urlSafe, min: 20},
		{kind: "api_key", prefixes: "sk-", body: alnum, min: 20},
		{kind: "api_key", prefixes: "sk- sk_", body: urlSafe, min: 20, random: true},
		{kind: "api_key", prefixes: "gsk_ xai- pplx- r8_", body: alnum, min: 32},
		{kind: "api_key", prefixes: "nvapi- tvly- pcsk_ lsv2_pt_ lsv2_sk_", body: urlSafe, min: 28},
		{kind: "github_token", prefixes: "ghp_ gho_ ghu_ ghs_ ghr_", body: alnum, min: 20},
		{kind: "github_token", prefixes: "github_pat_", body: identifier, min: 30},
		{kind: "gitlab_token", prefixes: "glpat- gldt- glrt- glptt- glcbt- gloas-", body: urlSafe | dot, min: 20},
		{kind: "slack_token", prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-1-", body: urlSafe, min: 16},
		{kind: "stripe_key", prefixes: "sk_live_ sk_test_ rk_live_ rk_test_", body: alnum, min: 16},
		{kind: "stripe_key", prefixes: "whsec_", body: base64, min: 24},
		{kind: "huggingface_token", prefixes: "hf_", body: alnum, min: 30},
		{kind: "npm_token", prefixes: "npm_", body: alnum, min: 30},
		{kind: "pypi_token", prefixes: "pypi-AgE", body: urlSafe, min: 40},
		{kind: "docker_token", prefixes: "dckr_pat_ dckr_oat_", body: urlSafe, min: 20},
		{kind: "digitalocean_token", prefixes: "dop_v1_ doo_v1_ dor_v1_", body: alnum, min: 40},
		{kind: "databricks_token", prefixes: "dapi", body: lower | digit, min: 32, random: true},
		{kind: "sendgrid_key", prefixes: "SG.", body: urlSafe | dot, min: 60, random: true},
		{kind: "shopify_token", prefixes: "shpat_ shpss_ shpca_ shppa_", body: alnum, min: 32},
		{kind: "vault_token", prefixes: "hvs. hvb.", body: urlSafe, min: 24, random: true},
		{kind: "grafana_token", prefixes: "glsa_ glc_", body: base64 | underscore, min: 32, random: true},
		{kind: "sentry_token", prefixes: "sntrys_ sntryu_", body: base64 | underscore, min: 40},
		{kind: "linear_key", prefixes: "lin_api_", body: alnum, min: 32},
		{kind: "notion_token", prefixes: "ntn_", body: alnum, min: 40},
		{kind: "atlassian_token", prefixes: "ATATT3", body: urlSafe | base64Sign, min: 60},
		{kind: "supabase_key", prefixes: "sbp_ sb_secret_", body: urlSafe, min: 24, random: true},
		{kind: "private_key", prefixes: "AGE-SECRET-KEY-1", body: upper | digit, min: 50},
	}
}

func tokenTriggers() []trigger {
	var named, general []trigger

	for _, sh := range shapes() {
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			t := trigger{literal: prefix, match: func(s string, at int) Finding { return sh.match(s, at, len(prefix)) }}

			if sh.kind == "api_key" {
				general = append(general, t)
			} else {
				named = append(named, t)
			}
		}
	}

	named = append(named,
		trigger{literal: "eyJ", match: jwt},
		trigger{literal: ":AA", match: telegramToken},
		trigger{literal: "7Q~", match: azureSecret},
		trigger{literal: "8Q~", match: azureSecret},
		trigger{literal: "JQQJ99", match: azureKey},
	)

	// A Discord token starts with its bot's number in base64, and two digits decide the first three letters.
	for number := 10; number < 100; number++ {
		start := b64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d0", number))[:gramBytes]
		named = append(named, trigger{literal: start, match: discordToken})
	}

	return append(named, general...)
}

func (sh *shape) match(s string, at, prefix int) Finding {
	from := at + prefix
	head := s[from:sh.body.skipUpTo(s, from, maxJudged)]

	if !startsWord(s, at, alnum) || len(head) < sh.min || sh.random && !looksRandom(head) || isBlankToFill(head) {
		return Finding{}
	}

	// Four capitals turn up in base64 by chance, but there more of it follows.
	if sh.kind == "aws_access_key" && (len(head) > sh.min+4 || lower.at(s, from+len(head))) {
		return Finding{}
	}

	body := sh.body | alnum
	if sh.kind == "api_key" {
		body |= urlSafe
	}

	return Finding{Kind: sh.kind, Start: at, End: body.skipToStop(s, from)}
}

// jwt matches a JSON Web Token, also an encrypted one and one that is cut off in its second part.
func jwt(s string, at int) Finding {
	if !startsWord(s, at, alnum) {
		return Finding{}
	}

	// A header with a certificate in it is long. It is followed only from the start of a run, so only once.
	limit := maxJudged
	if startsWord(s, at, urlSafe) {
		limit = len(s)
	}

	header := urlSafe.skipUpTo(s, at, limit)
	if header-at < 12 || byteAt(s, header) != '.' {
		return Finding{}
	}

	if !strings.HasPrefix(s[header+1:], "ey") && (urlSafe|dot).skipUpTo(s, header, 32) < header+32 {
		return Finding{}
	}

	return Finding{Kind: "jwt", Start: at, End: (urlSafe | dot).skipToStop(s, header)}
}

// telegramToken matches a bot's number, a colon and its secret.
func telegramToken(s string, at int) Finding {
	start := digit.back(s, at, 16)
	if at-start < 6 || urlSafe.skipUpTo(s, at+1, 32) < at+33 {
		return Finding{}
	}

	return Finding{Kind: "telegram_token", Start: start, End: urlSafe.skip(s, at+1)}
}

// discordToken matches three parts with dots between them: a bot's number, a time and a signature.
func discordToken(s string, at int) Finding {
	first := alnum.skipUpTo(s, at, 29)
	if !startsWord(s, at, alnum) || first-at < 23 || byteAt(s, first) != '.' {
		return Finding{}
	}

	second := urlSafe.skipUpTo(s, first+1, 7)
	if second-first < 7 || byteAt(s, second) != '.' || urlSafe.skipUpTo(s, second+1, 27) < second+28 {
		return Finding{}
	}

	return Finding{Kind: "discord_token", Start: at, End: urlSafe.skip(s, second+1)}
}

// azureSecret matches an application's client secret, which has its mark after three characters.
func azureSecret(s string, at int) Finding {
	const body = urlSafe | dot | tilde

	start, end := body.back(s, at, 4), body.skipUpTo(s, at, 40)
	if at-start != 3 || end-at < 33 || end-at == 40 {
		return Finding{}
	}

	return Finding{Kind: "azure_secret", Start: start, End: end}
}

// azureKey matches the key of an Azure service, which has its mark after 52 characters.
func azureKey(s string, at int) Finding {
	start, end := alnum.back(s, at, 53), alnum.skipUpTo(s, at, 40)
	if at-start != 52 || end-at < 24 || end-at == 40 {
		return Finding{}
	}

	return Finding{Kind: "azure_key", Start: start, End: end}
}
