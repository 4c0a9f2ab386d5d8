package curriculum

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// cut returns a text without the instructions of the skills that go, what frames them, and their lines in a list of
// skills. It sets found for each skill that it took out.
func (l *Library) cut(text string, goes, found []bool) string {
	for {
		spans := l.locate(text)

		at := slices.IndexFunc(spans, func(s span) bool { return goes[s.skill] })
		if at < 0 {
			break
		}

		s, floor, ceiling := spans[at], 0, len(text)
		if at > 0 {
			floor = spans[at-1].to
		}

		if at+1 < len(spans) {
			ceiling = spans[at+1].from
		}

		before, after := l.skills[s.skill].unframe(text[floor:s.from], text[s.to:ceiling])
		text, found[s.skill] = join(text[:floor]+before, after+text[ceiling:]), true
	}

	for i, s := range l.skills {
		if goes[i] {
			shorter := s.unlist(text)
			text, found[i] = shorter, found[i] || len(shorter) < len(text)
		}
	}

	return text
}

var (
	frontMatter = regexp.MustCompile(`(?m)^[ \t]*---[ \t]*\r?\n((?:[ \t]*(?:[^-\s].*|-[^-].*|\r?)\n)+?)[ \t]*---\s*\z`)
	openingTag  = regexp.MustCompile(`<([\w-]+)(\s[^<>]*)?>\s*\z`)
	element     = regexp.MustCompile(`(?s)<skill[\s>].*?</skill>`)
	nameTag     = regexp.MustCompile(`<name>\s*(\S+?)\s*</name>`)
	skillFile   = regexp.MustCompile(`\((\w+: )?[^()]*SKILL\.md\)\s*$`)
)

// unframe returns the texts around a skill's instructions without its front matter, tags and heading.
func (e entry) unframe(before, after string) (_, _ string) {
	if at := frontMatter.FindStringSubmatchIndex(before); at != nil && e.named.MatchString(before[at[2]:at[3]]) {
		before = before[:at[0]]
	}

	for {
		if tag := openingTag.FindStringSubmatch(before); tag != nil {
			rest, closed := strings.CutPrefix(strings.TrimLeftFunc(after, unicode.IsSpace), "</"+tag[1]+">")
			if closed {
				before, after = strings.TrimSuffix(before, tag[0]), rest

				continue
			}
		}

		trimmed := strings.TrimRightFunc(before, unicode.IsSpace)
		start := strings.LastIndex(trimmed, "\n") + 1

		if line := trimmed[start:]; !e.labels(line) || strings.Contains(line, "<") {
			return before, after
		}

		before = before[:start]
	}
}

// labels reports whether a line says nothing but the skill's name or description, such as "## Skill: NAME".
func (e entry) labels(line string) bool {
	line = strings.Join(strings.Fields(line), " ")

	rest := line
	if e.description != "" {
		rest = strings.Replace(rest, e.description, " ", 1)
	}

	rest = e.named.ReplaceAllString(rest, " ")
	others := strings.FieldsFunc(strings.ToLower(rest), func(r rune) bool { return !unicode.IsLetter(r) })

	return rest != line && !slices.ContainsFunc(others, func(word string) bool {
		return word != "skill" && word != "name" && word != "description"
	})
}

// unlist returns a text without the skill's entries in a list of skills: a line with its name and description, or an
// element <skill> that has its name in a tag.
func (e entry) unlist(text string) string {
	for _, at := range slices.Backward(element.FindAllStringIndex(text, -1)) {
		opening, _, _ := strings.Cut(text[at[0]:at[1]], ">")
		name := nameTag.FindStringSubmatch(text[at[0]:at[1]])

		if name != nil && name[1] == e.name || strings.Contains(opening, `name="`+e.name+`"`) {
			text = join(text[:at[0]], text[at[1]:])
		}
	}

	for from := 0; e.description != ""; {
		at := strings.Index(text[from:], e.description)
		if at < 0 {
			break
		}

		start := strings.LastIndex(text[:from+at], "\n") + 1
		line, _, _ := strings.Cut(text[start:], "\n")

		if from = start + len(line); e.labels(skillFile.ReplaceAllString(line, "")) && e.named.MatchString(line) {
			text, from = join(text[:start], text[from:]), 0
		}
	}

	return text
}

// join closes a gap with the wider of the breaks on its two sides, or with none at an end of the text.
func join(before, after string) string {
	left, right := strings.TrimRightFunc(before, unicode.IsSpace), strings.TrimLeftFunc(after, unicode.IsSpace)
	if left == "" || right == "" {
		return left + right
	}

	leading, trailing := before[len(left):], after[:len(after)-len(right)]
	if strings.Count(leading, "\n") > strings.Count(trailing, "\n") || trailing == "" {
		return left + leading + right
	}

	return left + trailing + right
}
