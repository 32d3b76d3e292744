package pgsql

import (
	"errors"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/fault"
)

type serverError struct{ *pgconn.PgError }

func (e serverError) Unwrap() error { return e.PgError }

func (e serverError) Error() string {
	text := e.Message
	if e.Detail != "" {
		text += ": " + e.Detail
	}
	if where, _, _ := strings.Cut(e.Where, "\n"); where != "" {
		text += " (" + where + ")"
	}
	return text + " [SQLSTATE " + e.Code + "]"
}

// Explain restores the detail, context and hint that pgconn leaves out of a
// server's error. Other errors pass unchanged.
func Explain(err error) error {
	var server *pgconn.PgError
	if errors.As(err, new(serverError)) || !errors.As(err, &server) {
		return err
	}
	if server.Hint != "" {
		return fault.Hint(serverError{server}, "%s", server.Hint)
	}
	return serverError{server}
}
