package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/jackc/pgx/v5"
)

func init() { suites["unstamped"] = (*bench).checkUnstamped }

// An application writes its rows in many transactions, which makes their sum dearer.
const (
	copyAtOnce   = "INSERT INTO %[1]s TABLE %[2]s"
	copyInPieces = `DO $$ BEGIN SET synchronous_commit = off; FOR page IN 0 .. %[3]d BY 100 LOOP
  INSERT INTO %[1]s SELECT * FROM %[2]s WHERE ctid >= format('(%%s,0)', page)::tid AND ctid < format('(%%s,0)', page + 100)::tid;
  COMMIT;
END LOOP; END $$`
)

// checkUnstamped times the check of a table that is judged by its rows, against its export.
func (b *bench) checkUnstamped() error {
	var rows [][]string
	err := b.eachTable([]string{"bench.daily", "bench.wide", "bench.narrow", "bench.text"}, func(t table) error {
		row := []string{t.name}
		for _, fill := range []string{copyAtOnce, copyInPieces} {
			results, err := b.raceUnstamped(t, fill)
			if err != nil {
				return err
			}
			stamped, export, check := results[0], results[1], results[2]
			ratio := check.timesAsLongAs(export)
			row = append(row, figure("%.2f", export.timesAsLongAs(stamped)), figure("%.3f", check.wall.Seconds()), figure("%.2f", ratio), atMost(ratio, 0.3))
		}
		rows = append(rows, row)
		return nil
	})
	if err == nil {
		printTable("Tables without a stamp, written in one transaction and in many", []string{
			"Table", "One: export × stamped", "Check, seconds", "× export", "Target", "Many: export × stamped", "Check, seconds", "× export", "Target",
		}, rows)
	}
	return err
}

// raceUnstamped copies t without its stamp, and times its export with a stamp given, without one, and its check.
func (b *bench) raceUnstamped(t table, fill string) (_ []result, err error) {
	conn, err := pgx.Connect(b.ctx, b.server.uri())
	if err != nil {
		return nil, err
	}
	defer conn.Close(b.ctx)
	bare := t
	bare.schema = fmt.Sprintf("pqpipe_bench_%d", os.Getpid())
	defer func() {
		_, dropErr := conn.Exec(context.WithoutCancel(b.ctx), "DROP SCHEMA IF EXISTS "+bare.schema+" CASCADE")
		err = errors.Join(err, dropErr)
	}()
	for _, sql := range []string{
		fmt.Sprintf("CREATE SCHEMA %s; CREATE TABLE %s (LIKE %s)", bare.schema, bare, t), fmt.Sprintf(fill, bare, t, t.pages), "VACUUM ANALYZE " + bare.String(), "CHECKPOINT",
	} {
		if _, err := conn.Exec(b.ctx, sql); err != nil {
			return nil, err
		}
	}
	kept, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(kept)
	update := []string{"pg-update-pq", bare.String(), "--data-dir", kept}
	if err := b.setUp(b.server, kept, update...); err != nil {
		return nil, err
	}
	return b.race(course{server: b.server},
		pqpipe(bare, "--last-modified", "2026-01-07"), pqpipe(bare), contender{name: "pg-update-pq", command: update, check: printsLines(0)})
}
