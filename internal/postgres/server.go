// Package postgres connects to the PostgreSQL server that a step names, and words its errors so that they quote no
// secret and no row.
package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// UsualTimeout is for how long a server may be silent, unless a step says otherwise.
const UsualTimeout = 10 * time.Minute

const (
	usualVariable  = "DATABASE_URL"
	connectTimeout = 10 * time.Second
)

// Options says which server a step talks to. The step's own options embed it.
type Options struct {
	URLEnv string `spec:"url_env" doc:"The variable that holds the URL. By default DATABASE_URL, else PGHOST and its kin."`
	URL    string `spec:"url" doc:"The URL itself, without a password, in place of url_env."`
}

// Mistake is something wrong with a step's options.
type Mistake struct { //nolint:errname // it is what the rest of Rowmill calls a user's error
	Option, Message string

	// Unset says that only the environment is lacking.
	Unset bool
}

func (m *Mistake) Error() string { return m.Message }

// Server is a database, and the means to log in to it.
type Server struct {
	config  *pgconn.Config
	timeout time.Duration
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	password     = regexp.MustCompile(`(?i)://[^/?@:]*:.*@|password\s*=`)

	// driverName is how SQLAlchemy, and so Airflow, spells a URL.
	driverName = regexp.MustCompile(`^postgres(?:ql)?\+\w+://`)
)

// Server finds the server, which may be silent for so long, and does not connect to it. Its error is a *[Mistake].
func (o Options) Server(timeout time.Duration) (*Server, error) {
	config, err := o.find()
	if err != nil {
		return nil, err
	}

	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, min(timeout, connectTimeout))
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "rowmill")
	config.RuntimeParams["client_encoding"] = "UTF8"

	return &Server{config: config, timeout: timeout}, nil
}

func (o Options) find() (*pgconn.Config, error) {
	switch {
	case o.URL != "" && o.URLEnv != "":
		return nil, &Mistake{Option: "url", Message: "give either `url` or `url_env`, not both"}
	case password.MatchString(o.URL):
		return nil, &Mistake{Option: "url", Message: "a spec is stored and shown, so it cannot hold a password; set " +
			"PGPASSWORD, or put the URL in a variable and name that in `url_env`"}
	case o.URL != "":
		return parse(o.URL, "url", "`url`")
	case o.URLEnv != "" && !variableName.MatchString(o.URLEnv):
		return nil, &Mistake{Option: "url_env", Message: "`url_env` takes the name of an environment variable, such as " +
			usualVariable + ", and not its value"}
	}

	variable := cmp.Or(o.URLEnv, usualVariable)
	isSet := func(name string) bool { return os.Getenv(name) != "" }

	switch url := strings.TrimSpace(os.Getenv(variable)); {
	case url != "":
		return parse(url, "url_env", "the variable "+variable)
	case o.URLEnv == "" && slices.ContainsFunc([]string{"PGHOST", "PGPORT", "PGDATABASE", "PGSERVICE"}, isSet):
		return parse("", "url_env", "what the PG* variables say")
	default:
		return nil, &Mistake{Option: "url_env", Unset: true, Message: "the variable " + variable + " is not set; it " +
			"takes a URL such as postgres://USER@HOST/DATABASE"}
	}
}

func parse(url, option, origin string) (*pgconn.Config, error) {
	config, err := pgconn.ParseConfig(driverName.ReplaceAllString(url, "postgres://"))

	// The parser's own message may quote the password, and so may a host or database that it misread.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		message := origin + " is no valid PostgreSQL URL or connection string; in a URL, characters such as @, / and # " +
			"in a password must be written as %40, %2F and %23"
		if unreadable, ok := errors.AsType[*os.PathError](err); ok {
			message = fmt.Sprintf("%s names a file that cannot be read: %v", origin, unreadable)
		}

		return nil, &Mistake{Option: option, Message: message}
	}

	return config, nil
}

// String names the server and the database, without credentials.
func (s *Server) String() string {
	address := net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port)))

	return "PostgreSQL " + address + "/" + cmp.Or(s.config.Database, s.config.User)
}
