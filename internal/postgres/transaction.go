package postgres

import (
	"context"
	"fmt"
	"math"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Access says what a transaction may do.
type Access string

// A reader sees one snapshot of the database. A writer sees, after waiting for a lock, what its holder committed.
const (
	Reader Access = "READ ONLY, ISOLATION LEVEL REPEATABLE READ"
	Writer Access = "READ WRITE, ISOLATION LEVEL READ COMMITTED"
)

// textForms fixes how values are spelled, whatever the server's or the role's settings. They last for one transaction,
// so a connection pooler hands them to nobody else.
const textForms = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'iso_8601';
	SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL standard_conforming_strings = on`

// Tx is a transaction, on a connection of its own.
type Tx struct {
	*pgconn.PgConn
}

// Transact connects and calls work in a transaction, which it commits if work succeeds. If the server cannot be
// reached, is silent for too long or goes away, the error wraps [ErrUnreachable].
func (s *Server) Transact(ctx context.Context, access Access, work func(context.Context, Tx) error) error {
	watched, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)

	silence := time.AfterFunc(s.timeout, func() {
		giveUp(fmt.Errorf("%w: it was silent for %v, which `timeout` can raise", ErrUnreachable, s.timeout))
	})
	defer silence.Stop()

	err := s.transact(watched, func() { silence.Reset(s.timeout) }, access, work)

	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case watched.Err() != nil:
		return fmt.Errorf("%s: %w", s, context.Cause(watched))
	default:
		return fmt.Errorf("%s: %w", s, explain(err))
	}
}

func (s *Server) transact(
	ctx context.Context, alive func(), access Access, work func(context.Context, Tx) error,
) error {
	config := s.config.Copy()
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := s.config.DialFunc(ctx, network, address)
		if err != nil {
			return nil, err
		}

		return watchedConn{conn, alive}, nil
	}

	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer hangUp(ctx, conn)

	// If this machine dies in silence, the server must not keep its locks for ever.
	begin := fmt.Sprintf("BEGIN %s; %s; SET LOCAL idle_in_transaction_session_timeout = %d", access, textForms,
		min(2*s.timeout.Milliseconds(), math.MaxInt32))

	tx := Tx{conn}
	if err := tx.Script(ctx, begin); err != nil {
		return err
	}

	if err := work(ctx, tx); err != nil {
		return err
	}

	return tx.Script(ctx, "COMMIT")
}

// hangUp closes a connection, which rolls back what is not committed. After a cancellation pgx asks the server, in
// the background, to stop the statement; the process must not end before that is sent.
func hangUp(ctx context.Context, conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()

	_ = conn.Close(ctx)

	select {
	case <-conn.CleanupDone():
	case <-ctx.Done():
	}
}

// watchedConn tells of every sign of life.
type watchedConn struct {
	net.Conn
	alive func()
}

func (c watchedConn) Read(p []byte) (int, error) {
	defer c.alive()

	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	defer c.alive()

	return c.Conn.Write(p)
}

// Script runs statements that have no parameters.
func (tx Tx) Script(ctx context.Context, sql string) error {
	return tx.Exec(ctx, sql).Close()
}

// Texts runs a statement with parameters, and returns its rows. Null is empty.
func (tx Tx) Texts(ctx context.Context, sql string, parameters ...string) ([][]string, error) {
	result := tx.ExecParams(ctx, sql, Bind(parameters), nil, nil, nil).Read()
	rows := make([][]string, len(result.Rows))

	for i, row := range result.Rows {
		for _, value := range row {
			rows[i] = append(rows[i], string(value))
		}
	}

	return rows, result.Err
}

// Bind returns texts as the values of parameters.
func Bind(parameters []string) [][]byte {
	values := make([][]byte, len(parameters))
	for i, text := range parameters {
		values[i] = append([]byte{}, text...) // nil would be null
	}

	return values
}

// Ident returns a name as an SQL identifier.
func Ident(name string) string {
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}
