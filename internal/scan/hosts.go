package scan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var domainName = regexp.MustCompile(`^(\*?\.)?[\w-]+(\.[\w-]+)*$`)

// IsDomain reports whether [New] can take a name as a domain.
func IsDomain(name string) bool { return domainName.MatchString(name) }

func inName(c byte) bool { return isWordByte(c) && c < 0x80 || c == '-' || c == '.' }

// hosts finds internal names and addresses. In Python and Go, only the given words can hold one.
func (r *run) hosts(p piece, words []span) []hit {
	var found result

	for from, to := 0, 0; from < len(p.text); from = to + 1 {
		for to = from; to < len(p.text) && inName(p.text[to]); {
			to++
		}

		name := strings.TrimRight(p.text[from:to], ".-")
		if !strings.Contains(name, ".") || (p.language == python || p.language == golang) && !within(words, from) {
			continue
		}

		const reach = 40

		m := mention{name: name, before: p.text[max(from-reach, 0):from], after: p.text[from+len(name):]}
		m.before = strings.ToLower(m.before[strings.LastIndexByte(m.before, '\n')+1:])

		if m.isPrivateAddress() {
			found.flag(privateAddress, from)
		} else if m.isInternal(r.domains, p.language == foreign) {
			found.flag(internalName, from)
		}
	}

	return found.hits
}

// mention is a name with dots in it, and the text around it.
type mention struct{ before, name, after string }

func (m mention) isPrivateAddress() bool {
	if !isDigit(m.name[0]) {
		return false
	}

	address, err := netip.ParseAddr(m.name)
	isNetwork := strings.HasSuffix(m.name, ".0") && strings.HasPrefix(m.after, "/")
	isVersion := strings.HasSuffix(m.before, "==") || strings.Contains(m.before, "version")

	return err == nil && (address.IsPrivate() || address.IsLinkLocalUnicast()) && !isNetwork && !isVersion
}

func (m mention) isInternal(domains []string, inCode bool) bool {
	name := strings.ToLower(m.name)

	if slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+name, domain) }) {
		return true
	}

	last := name[strings.LastIndexByte(name, '.')+1:]
	isPrivate := among(last, "internal corp local lan intranet localdomain") || strings.HasSuffix(name, ".home.arpa")
	isBranch := among(last, "com net org io") && containsAny(name, ".corp. .internal. .intranet.")

	switch {
	case !isPrivate && !isBranch, among(name, "localhost.localdomain host.docker.internal gateway.docker.internal"):
		return false
	case m.isAddressed():
		return true
	case m.isCodeOrFile(name):
		return false
	case isBranch || strings.HasSuffix(name, ".cluster.local"):
		return true
	case inCode:
		return strings.HasSuffix(m.before, `"`) || strings.HasSuffix(m.before, "'")
	case last == "local":
		// Files and settings end so more often than hosts do.
		return strings.ContainsAny(name, "0123456789") ||
			containsAny(m.before+name, "host server ssh ping curl connect dial url addr endpoint domain db nas print")
	default:
		return true
	}
}

// isAddressed reports whether the name is in a URL, follows a user or has a port.
func (m mention) isAddressed() bool {
	user, hasUser := strings.CutSuffix(m.before, "@")

	return strings.HasSuffix(m.before, "://") || hasUser && strings.TrimSpace(user) != "" ||
		len(m.after) > 2 && m.after[0] == ':' && isDigit(m.after[1]) && isDigit(m.after[2])
}

func (m mention) isCodeOrFile(name string) bool {
	first, _, _ := strings.Cut(name, ".")
	verb, _, _ := strings.Cut(strings.TrimSpace(m.before), " ")

	return first == "" || strings.Contains(name, "_") ||
		among(first, "self this cls threading com org java jdk sun env settings config rc") ||
		among(verb, "import from package") || strings.HasSuffix(m.before, "-m ") ||
		strings.HasSuffix(m.before, "/") || strings.HasSuffix(m.before, "{") ||
		strings.HasPrefix(m.after, "(") || strings.HasPrefix(m.after, "[") || strings.HasPrefix(m.after, " = ")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80
}
