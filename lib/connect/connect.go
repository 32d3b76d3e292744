// Package connect turns connection flags into PostgreSQL connections.
package connect

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/report"
)

// Server is a resolved connection target.
type Server struct {
	config *pgconn.Config
	wrds   bool
}

// Resolve settles the server, database and user, without connecting.
func Resolve(c flags.Connection, _ *report.Reporter) (*Server, error) {
	conninfo := c.DBName
	if !strings.Contains(conninfo, "=") && !strings.Contains(conninfo, "://") {
		conninfo = ""
		for key, value := range map[string]string{"dbname": c.DBName, "host": c.Host, "port": c.Port, "user": c.Username} {
			if value != "" {
				conninfo += fmt.Sprintf(" %s='%s'", key, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
			}
		}
	}
	config, err := pgconn.ParseConfig(conninfo)
	if err != nil {
		return nil, err
	}
	config.RuntimeParams["client_encoding"] = "UTF8"
	return &Server{config: config, wrds: c.WRDS}, nil
}

// Identity names the server in plans and files. It holds no user or password.
func (s *Server) Identity() string {
	return net.JoinHostPort(s.config.Host, strconv.Itoa(int(s.config.Port))) + "/" + s.config.Database
}

// IsWRDS reports whether the server is WRDS.
func (s *Server) IsWRDS() bool { return s.wrds }

// Connect opens a connection. It is safe for concurrent use.
func (s *Server) Connect(ctx context.Context) (*pgconn.PgConn, error) {
	return pgconn.ConnectConfig(ctx, s.config)
}
