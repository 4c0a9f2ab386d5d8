package redact

import (
	"bytes"
	b64 "encoding/base64"
	"strings"
)

// phraseTriggers find secrets that have no shape of their own, by the fixed text around them.
func (r *Redactor) phraseTriggers() []trigger {
	triggers := []trigger{
		{literal: "-----BEGIN ", match: privateKey},
		{literal: "-----END ", match: privateKeyTail},
		{literal: "://", plausible: mayHaveUser, match: r.urlCredential},
		{literal: "bearer", anyCase: true, match: bearerToken},
		{literal: "Basic", match: basicCredentials},
		{literal: "sig=", match: urlSignature},
		{literal: "Signature=", match: urlSignature},
		{literal: "?key=", match: queryKey},
		{literal: "&key=", match: queryKey},
	}

	for _, hook := range [...][2]string{
		{"hooks.slack.com", "/services/"},
		{"hooks.slack.com", "/workflows/"},
		{"hooks.slack.com", "/triggers/"},
		{"discord.com", "/api/webhooks/"},
		{"discordapp.com", "/api/webhooks/"},
		{"webhook.office.com", "/webhookb2/"},
		{"hooks.zapier.com", "/hooks/catch/"},
		{"feishu.cn", "/open-apis/bot/v2/hook/"},
	} {
		// The literal has no slash, which JSON may escape.
		triggers = append(triggers, trigger{literal: hook[0], match: func(s string, at int) Finding {
			return webhook(s, at+len(hook[0]), hook[1])
		}})
	}

	return triggers
}

// webhook matches the rest of a URL after the given path.
func webhook(s string, at int, path string) Finding {
	if !strings.HasPrefix(s[at:], path) {
		return Finding{}
	}

	from := at + len(path)

	end := from
	for urlSafe.at(s, end) || oneOf(s, end, "/@") {
		end++
	}

	if end-from < 16 {
		return Finding{}
	}

	return Finding{Kind: "webhook_url", Start: from, End: end}
}

// mayHaveUser reports whether a URL, from its host on, has an @ before its path, or a colon that may be no port's.
func mayHaveUser(rest string) bool {
	for i := 0; (unquoted|wide|backslash).at(rest, i) && rest[i] != '/'; i++ {
		if rest[i] == '@' {
			return true
		}

		if port := digit.skipUpTo(rest, i+1, 5); rest[i] == ':' && (port == i+1 || !oneOf(rest, port, `/" `)) {
			return true
		}
	}

	return false
}

// urlCredential matches a token that stands for the user, as in https://token@host, or else a password.
func (r *Redactor) urlCredential(s string, at int) Finding {
	from := at + len("://")
	end := urlSafe.skip(s, from)
	user, rest := s[from:end], strings.TrimPrefix(strings.TrimPrefix(s[end:], ":"), "x-oauth-basic")

	isSecret := strings.HasPrefix(rest, "@") && isRandom(user) && !isStandIn(user) && !strings.HasSuffix(s[:at], "ssh")

	// A token of a known shape is left to the rule that can name it.
	if isSecret && r.Find(user) == nil {
		return Finding{Kind: "token", Start: from, End: end}
	}

	return urlPassword(s, at)
}

// urlPassword matches the password in scheme://user:password@host.
func urlPassword(s string, at int) Finding {
	from := at + len("://")

	end := from
	for (unquoted|wide).at(s, end) && s[end] != '/' {
		end++
	}

	user, rest := cutUser(s[from:end])
	from += len(user) + 1

	isIPv6 := strings.HasPrefix(user, "[") && !Marked(user)
	if rest == "" || isIPv6 || strings.ContainsAny(user, "?#,") {
		return Finding{}
	}

	// In host:8080?to=ann@example.com, the colon is a port's.
	if port := digit.skip(s, from); port > from && (oneOf(s, port, "/?,") || wide.at(s, port)) {
		return Finding{}
	}

	length := strings.LastIndexByte(rest, '@')

	// What is no port must be a password, then with a slash in it that should have been escaped.
	if length < 0 && !oneOf(rest, 0, "{$<%:*") && !strings.EqualFold(rest, "port") {
		length = strings.IndexByte(s[from:unquoted.skipUpTo(s, from, maxName)], '@')
	}

	if length <= 0 || isStandIn(s[from:from+length]) || Marked(s[from:from+length]) {
		return Finding{}
	}

	return Finding{Kind: "password", Start: from, End: from + length}
}

// cutUser splits user:password. The user may be a placeholder, which has a colon of its own.
func cutUser(s string) (user, password string) {
	skipped := 0
	if start, end := nextPlaceholder(s, 0); start < strings.IndexByte(s, ':') {
		skipped = end
	}

	user, password, _ = strings.Cut(s[skipped:], ":")

	return s[:skipped+len(user)], password
}

func bearerToken(s string, at int) Finding {
	word := at + len("bearer")

	from := blank.skipUpTo(s, word, 4)
	if strings.HasPrefix(s[word:], "%20") {
		from = word + 3
	}

	head := strings.TrimRight(s[from:opaque.skipUpTo(s, from, maxJudged)], ".")
	if from == word || !startsWord(s, at, alnum) || !isToken(head) || isStandIn(head) ||
		classesOf(head)&digit == 0 && !looksRandom(head) && len(head) < 22 {
		return Finding{}
	}

	return Finding{Kind: "bearer_token", Start: from, End: opaque.skipToStop(s, from)}
}

// basicCredentials matches "Basic" and then the base64 of a user, a colon and a password.
func basicCredentials(s string, at int) Finding {
	from := at + len("Basic ")
	if !blank.at(s, from-1) {
		return Finding{}
	}

	var encoded, decoded [maxJudged]byte

	length := copy(encoded[:], s[from:base64.skipUpTo(s, from, maxJudged)]) &^ 3

	n, err := b64.StdEncoding.Decode(decoded[:], encoded[:length])
	if err != nil || length < 8 || bytes.IndexByte(decoded[:n], ':') < 0 {
		return Finding{}
	}

	for _, c := range decoded[:n] {
		if classes[c]&(lineBreak|wide) != 0 {
			return Finding{}
		}
	}

	return Finding{Kind: "basic_auth", Start: from, End: base64.skip(s, from)}
}

// urlSignature matches the signature that makes a URL a credential, as in Azure's and Amazon's signed links.
func urlSignature(s string, at int) Finding {
	from := at + strings.IndexByte(s[at:], '=') + 1
	if !oneOf(s, at-1, "?&-") {
		return Finding{}
	}

	end := from
	for (urlSafe|base64Sign|tilde).at(s, end) || byteAt(s, end) == '%' {
		end++
	}

	if end-from < 24 {
		return Finding{}
	}

	return Finding{Kind: "url_signature", Start: from, End: end}
}

// queryKey matches ?key=…, the one place where a name as plain as that is likely a secret's.
func queryKey(s string, at int) Finding {
	from := at + len("?key=")

	end := urlSafe.skip(s, from)
	if end-from < 20 || !looksRandom(s[from:end]) || oneOf(s, end, "./%") && alnum.at(s, end+1) {
		return Finding{}
	}

	return Finding{Kind: "api_key", Start: from, End: end}
}
