package nacos

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/internal/suggest"
)

// The environment variables that hold the credentials.
const (
	UserVariable     = "NACOS_USERNAME"
	PasswordVariable = "NACOS_PASSWORD"
)

const (
	plainScheme    = "nacos"
	tlsScheme      = "nacos+https"
	defaultPort    = "8848"
	defaultGroup   = "DEFAULT_GROUP"
	defaultContext = "/nacos"

	// Servers before 3.0 know this namespace only as the empty one.
	publicNamespace = "public"
)

// Address says where one configuration is.
type Address struct {
	scheme, host, context    string
	dataID, group, namespace string

	// api is empty if the server is to be asked.
	api string
}

// IsAddress reports whether a text is meant as an [Address].
func IsAddress(text string) bool {
	return strings.HasPrefix(text, plainScheme+"://") || strings.HasPrefix(text, tlsScheme+"://")
}

var namePattern = regexp.MustCompile(`^[\pL\p{Nd}_.:-]+$`)

// Parse reads nacos://HOST[:PORT]/DATA_ID, or nacos+https://, with the parameters group, namespace, context and api.
// Its errors never quote a value, which might be a password.
func Parse(text string) (Address, error) {
	u, err := url.Parse(text)

	switch {
	case strings.Contains(text, "@"):
		return Address{}, fmt.Errorf("an address of Nacos takes no credentials; set %s and %s",
			UserVariable, PasswordVariable)
	case err != nil || !IsAddress(text) || u.Hostname() == "" || u.Fragment != "":
		return Address{}, errors.New("an address of Nacos is nacos://HOST[:PORT]/DATA_ID[?group=GROUP&namespace=ID]")
	}

	query, err := parameters(u.RawQuery)
	if err != nil {
		return Address{}, err
	}

	a := Address{
		scheme: u.Scheme, host: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPort)),
		context: path.Join("/", cmp.Or(query.Get("context"), defaultContext)), api: query.Get("api"),
		dataID: strings.TrimPrefix(u.Path, "/"), group: cmp.Or(query.Get("group"), defaultGroup),
		namespace: cmp.Or(query.Get("namespace"), publicNamespace),
	}

	return a, a.check()
}

func parameters(raw string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return nil, errors.New("the parameters of an address of Nacos are NAME=VALUE, with & between them")
	}

	known := []string{"group", "namespace", "context", "api"}

	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("an address of Nacos has no parameter %q%s", name, suggest.Hint(name, known))
		}

		// An unset variable in a script would otherwise mean the default.
		if len(query[name]) != 1 || query.Get(name) == "" {
			return nil, fmt.Errorf("the parameter %q of an address of Nacos takes one value", name)
		}
	}

	return query, nil
}

func (a Address) check() error {
	const rule = "of letters, digits, dots, colons, dashes and underscores"

	switch {
	case !namePattern.MatchString(a.dataID):
		return errors.New("the path of an address of Nacos is a data id alone, " + rule)
	case !namePattern.MatchString(a.group) || !namePattern.MatchString(a.namespace):
		return errors.New("in Nacos a group, and the id of a namespace, is made " + rule)
	case a.api != "" && a.api != v1().name && a.api != v3().name:
		return errors.New(`the parameter "api" of an address of Nacos is v1 or v3`)
	default:
		return nil
	}
}

// String returns the one spelling of the address, which has no parameter that says the default.
func (a Address) String() string {
	query := url.Values{}
	set := func(name, value, otherwise string) {
		if value != otherwise {
			query.Set(name, value)
		}
	}

	set("group", a.group, defaultGroup)
	set("namespace", a.namespace, publicNamespace)
	set("context", a.context, defaultContext)
	set("api", a.api, "")

	return (&url.URL{Scheme: a.scheme, Host: a.host, Path: "/" + a.dataID, RawQuery: query.Encode()}).String()
}

func (a Address) endpoint(below string) string {
	scheme := "http"
	if a.scheme == tlsScheme {
		scheme = "https"
	}

	return (&url.URL{Scheme: scheme, Host: a.host, Path: path.Join(a.context, below)}).String()
}
