// Command drain is the benchmark's floor: it runs the binary COPY of each query
// in its arguments, each over its own connection, throws the bytes away and
// prints the number of rows. The PG* variables name the server.
package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"
)

func main() {
	var rows atomic.Int64
	group, ctx := errgroup.WithContext(context.Background())
	for _, query := range os.Args[1:] {
		group.Go(func() error {
			n, err := drain(ctx, query)
			rows.Add(n)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		fmt.Fprintln(os.Stderr, "drain: error:", err)
		os.Exit(1)
	}
	fmt.Println(rows.Load())
}

func drain(ctx context.Context, query string) (rows int64, err error) {
	config, err := pgconn.ParseConfig("")
	if err != nil {
		return 0, err
	}
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		return pgproto3.NewFrontend(bufio.NewReaderSize(r, 1<<20), w)
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	tag, err := conn.CopyTo(ctx, io.Discard, "COPY ("+query+") TO STDOUT (FORMAT binary)")
	return tag.RowsAffected(), err
}
