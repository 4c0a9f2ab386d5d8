package postgres

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// ErrUnreachable marks a failure that may pass by itself, as opposed to a refusal.
var ErrUnreachable = errors.New("the server could not be reached")

// explain words an error of pgx, and passes any other on.
func explain(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if passes(refusal.Code) {
			return fmt.Errorf("%w: %s", ErrUnreachable, describe(refusal))
		}

		return &Refusal{Code: refusal.Code, message: describe(refusal)}
	}

	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted
	}

	if cause := lossOf(err); cause != "" {
		return fmt.Errorf("%w: %s", ErrUnreachable, cause)
	}

	if failed, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return errors.New(strings.ReplaceAll(failed.Unwrap().Error(), "\n", "; "))
	}

	return err
}

// lossOf says how the connection failed, if that is what the error is. It names no port of this machine, so that the
// same outage has the same words.
func lossOf(err error) string {
	var unknownHost *net.DNSError

	// A "remote error" is the server's refusal of a TLS handshake.
	switch failed, onNetwork := errors.AsType[*net.OpError](err); {
	case errors.As(err, &unknownHost):
		return unknownHost.Err
	case pgconn.Timeout(err), errors.Is(err, context.DeadlineExceeded):
		return "it did not answer in time"
	case onNetwork && failed.Op == "dial":
		return failed.Err.Error()
	case onNetwork && failed.Op != "remote error", errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF),
		errors.Is(err, pgconn.ErrConnClosed):
		return "the connection was lost"
	default:
		return ""
	}
}

// passes reports whether an SQLSTATE is of a lost connection, a server that is full, starting or stopping, a timeout,
// or a standby that had to catch up.
func passes(code string) bool {
	return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57") ||
		slices.Contains([]string{"53300", "55P03", "25P03", "25P04", "40001"}, code)
}

// Refusal is an error that the server sent.
type Refusal struct { //nolint:errname // the server's answer, named as such
	// Code is the SQLSTATE.
	Code string

	message string
}

func (r *Refusal) Error() string { return r.message }

// describe leaves out the messages that may quote a value: those about data, and whatever a function raised.
func describe(e *pgconn.PgError) string {
	message := e.Message

	switch class := e.Code[:min(2, len(e.Code))]; {
	case class == "22" && e.Position == 0:
		message = "a value or a parameter does not fit its type or operation; the server's log has it"
	case class == "P0":
		message = "a function in the database raised an error; the server's log has it"
	}

	return fmt.Sprintf("%s (SQLSTATE %s)", message, e.Code)
}

// Blame makes the server's complaint about a statement's text into a [Mistake] at an option. It passes on any other
// error, the lack of a privilege too.
func Blame(option string, err error) error {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || e.Code == "42501" || !slices.ContainsFunc([]string{"42", "22", "0A", "3F"}, func(class string) bool {
		return strings.HasPrefix(e.Code, class)
	}) {
		return err
	}

	return &Mistake{Option: option, Message: strings.TrimSuffix("PostgreSQL says: "+e.Message+". "+e.Hint, ". ")}
}
