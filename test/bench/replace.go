package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/pqpipe/pqpipe/test/pgtest"
)

const tinyCount = 500

// Every table is a commit, so this suite has a server of its own, which syncs as a user's does.
func init() {
	suites["replace"] = func(b *bench) error {
		server, err := pgtest.Start(pgtest.Options{Settings: map[string]string{"fsync": "on", "full_page_writes": "on", "synchronous_commit": "on"}})
		if err != nil {
			return err
		}
		durable := *b
		durable.server = endpoint{port: server.Port, user: pgtest.Superuser, database: "postgres", sslmode: "disable"}
		return errors.Join(durable.replaceTinyTables(), server.Close())
	}
}

func (b *bench) replaceTinyTables() error {
	repository, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return err
	}
	err = b.execute(fmt.Sprintf(`CREATE SCHEMA tiny; DO $$ BEGIN FOR n IN 1..%d LOOP
		EXECUTE format('CREATE TABLE tiny.t%%s AS SELECT i, i / 8.0::float8 AS x, ''row '' || i AS name FROM generate_series(1, 20) i', n);
		END LOOP; END $$`, tinyCount))
	if err != nil {
		return err
	}
	load := []string{"pq-to-pg", "--schema", "tiny", "--data-dir", repository, "--dst-schema", "copies"}
	if err := errors.Join(b.setUp(b.server, repository, "db-schema-to-pq", "tiny"), b.setUp(b.server, repository, load...)); err != nil {
		return err
	}
	results, err := b.race(course{server: b.server}, contender{name: "pq-to-pg", command: load,
		prepare: func(string) error { return b.execute("CHECKPOINT") },
		check: func(_, stdout string) (int64, error) {
			return 0, table{rows: tinyCount}.checkRows(int64(strings.Count(stdout, "\n")))
		}})
	if err != nil {
		return err
	}
	printTable(fmt.Sprint("Replacing ", tinyCount, " tables of 20 rows, with fsync"), resultHeader,
		[][]string{results[0].cells()})
	return nil
}
