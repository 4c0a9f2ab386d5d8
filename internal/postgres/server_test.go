package postgres_test

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/internal/postgres"
)

const secret = "hunter" + "two"

func clearEnvironment(t *testing.T) {
	for _, name := range []string{"DATABASE_URL", "PGHOST", "PGPORT", "PGDATABASE", "PGSERVICE", "PGSSLMODE"} {
		t.Setenv(name, "")
	}
}

func TestFindingTheServer(t *testing.T) {
	for _, c := range []struct {
		options         postgres.Options
		variable, value string
		want            string
	}{
		{postgres.Options{}, "DATABASE_URL", "postgres://me:" + secret + "@db/agents\r\n", "PostgreSQL db:5432/agents"},
		{postgres.Options{}, "DATABASE_URL", "postgresql+psycopg2://me@db:1", "PostgreSQL db:1/me"},
		{postgres.Options{URLEnv: "OTHER"}, "OTHER", "host=db dbname=a password=" + secret, "PostgreSQL db:5432/a"},
		{postgres.Options{URL: "postgres://me@db:6/a"}, "PGPASSWORD", secret, "PostgreSQL db:6/a"},

		{postgres.Options{}, "OTHER", "x", "the variable DATABASE_URL is not set"},
		{postgres.Options{URLEnv: "ABSENT"}, "PGHOST", "db", "the variable ABSENT is not set"},
		{postgres.Options{}, "DATABASE_URL", "postgres://me:" + secret + "/x@db/a", "no valid PostgreSQL URL"},
		{postgres.Options{}, "DATABASE_URL", "postgres://me:12/" + secret + "@db/a", "no valid PostgreSQL URL"},
		{postgres.Options{}, "DATABASE_URL", "postgres://me:x@" + secret + "@db/a", "no valid PostgreSQL URL"},
		{postgres.Options{}, "DATABASE_URL", secret, "no valid PostgreSQL URL"},
		{postgres.Options{URL: "postgres://me:" + secret + "@db"}, "OTHER", "", "cannot hold a password"},
		{postgres.Options{URL: "postgres://db?password=" + secret}, "OTHER", "", "cannot hold a password"},
		{postgres.Options{URL: "host=db password = " + secret}, "OTHER", "", "cannot hold a password"},
		{postgres.Options{URLEnv: "postgres://me:" + secret + "@db"}, "OTHER", "", "and not its value"},
		{postgres.Options{URL: "host=db", URLEnv: "OTHER"}, "OTHER", "", "not both"},
	} {
		clearEnvironment(t)
		t.Setenv(c.variable, c.value)

		var got string

		if server, err := c.options.Server(time.Second); err != nil {
			got = err.Error()
		} else {
			got = server.String()
		}

		if !strings.Contains(got, c.want) || strings.Contains(got, secret) {
			t.Errorf("%+v with %s=%q: got %q, want %q", c.options, c.variable, c.value, got, c.want)
		}
	}
}

// listen returns a server on loopback that does nothing with a connection but this.
func listen(t *testing.T, serve func(net.Conn)) *postgres.Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}

	t.Cleanup(func() { listener.Close() })

	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serve(conn)
			conn.Close()
		}
	}()

	clearEnvironment(t)

	server, err := postgres.Options{URL: "postgres://me@" + listener.Addr().String()}.Server(200 * time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}

	return server
}

func TestAServerThatClosesOrIsSilentIsUnreachable(t *testing.T) {
	for name, serve := range map[string]func(net.Conn){
		"closes": func(net.Conn) {},
		"silent": func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) },
	} {
		if err := listen(t, serve).Transact(t.Context(), postgres.Reader, nil); !errors.Is(err, postgres.ErrUnreachable) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnInterruptIsNoOutage(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	err := listen(t, func(net.Conn) { interrupt() }).Transact(ctx, postgres.Reader, nil)
	if !errors.Is(err, context.Canceled) || errors.Is(err, postgres.ErrUnreachable) {
		t.Error(err)
	}
}
