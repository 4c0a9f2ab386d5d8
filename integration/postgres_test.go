//go:build integration

package integration

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5/pgconn"
)

// cluster is a running PostgreSQL.
type cluster struct {
	address, password string
}

// startPostgres starts a PostgreSQL that asks for a password. Its settings are not the usual ones, so that code which
// relies on those fails.
func startPostgres(t *testing.T) *cluster {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "PG") {
			t.Setenv(name, "")
		}
	}

	c, home := &cluster{address: freeAddress(t), password: rand.Text()}, newPostgresHome(t)
	host, port, _ := net.SplitHostPort(c.address)

	must(t, os.WriteFile(filepath.Join(home.folder, "password"), []byte(c.password), 0o644))

	initdb := home.command("initdb", "-D", "data", "-U", "tester", "--pwfile", "password", "-A", "scram-sha-256",
		"-E", "UTF8", "--no-locale", "--no-sync")
	if said, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, said)
	}

	server := home.command("postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-F",
		"--timezone=LOCAL-5:30", "--datestyle=SQL,DMY", "--extra_float_digits=-3", "--bytea_output=escape",
		"--default_transaction_isolation=serializable", "--deadlock_timeout=200ms")

	serve(t, server, syscall.SIGQUIT, func() bool {
		conn, err := pgconn.Connect(t.Context(), c.url("postgres"))

		return err == nil && conn.Close(t.Context()) == nil
	})

	return c
}

// postgresHome is a folder, and a user who can run the programs in it. PostgreSQL refuses to run as root.
type postgresHome struct {
	folder, programs string
	user             *syscall.Credential
}

func newPostgresHome(t *testing.T) postgresHome {
	const nobody = 65534

	folder, err := os.MkdirTemp("", "rowmill-postgres-") //nolint:usetesting // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(folder)) })

	home := postgresHome{folder: folder, programs: filepath.Dir(program(t, "postgres"))}
	if os.Geteuid() != 0 {
		return home
	}

	home.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	must(t, os.Chown(folder, nobody, nobody))

	// The installation may lie below a folder that only root can enter.
	if home.command("postgres", "--version").Run() != nil {
		must(t, os.CopyFS(filepath.Join(folder, "copy"), os.DirFS(filepath.Dir(home.programs))))
		home.programs = filepath.Join(folder, "copy", "bin")
	}

	return home
}

func (h postgresHome) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(h.programs, name), args...)
	command.Dir, command.Env = h.folder, []string{"LC_ALL=C"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: h.user}

	return command
}

func (c *cluster) url(database string) string {
	return fmt.Sprintf("postgres://tester:%s@%s/%s", c.password, c.address, database)
}

// each runs tests, each with an empty database that DATABASE_URL names.
func (c *cluster) each(t *testing.T, tests map[string]func(*testing.T, *database)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			fresh := "d" + strings.ToLower(rand.Text())

			c.open(t, "postgres").run("CREATE DATABASE " + fresh)
			t.Setenv("DATABASE_URL", c.url(fresh))
			test(t, c.open(t, fresh))
		})
	}
}

// database is a connection of the test's own.
type database struct {
	*cluster

	t    *testing.T
	name string
	conn *pgconn.PgConn
}

func (c *cluster) open(t *testing.T, name string) *database {
	conn, err := pgconn.Connect(t.Context(), c.url(name)+"?timezone=UTC&datestyle=ISO&extra_float_digits=1")
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })

	return &database{cluster: c, t: t, name: name, conn: conn}
}

// run returns the rows of the last statement, with | between their values and ∅ for null.
func (d *database) run(sql string) (lines []string) {
	d.t.Helper()

	results, err := d.conn.Exec(d.t.Context(), sql).ReadAll()
	must(d.t, err)

	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))

		for i, value := range row {
			if values[i] = string(value); value == nil {
				values[i] = "∅"
			}
		}

		lines = append(lines, strings.Join(values, "|"))
	}

	return lines
}

func (d *database) expect(sql string, want ...string) {
	d.t.Helper()

	if diff := cmp.Diff(want, d.run(sql)); diff != "" {
		d.t.Errorf("%s (-want +got):\n%s", sql, diff)
	}
}
