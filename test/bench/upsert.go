package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pqpipe/pqpipe/test/pgtest"
)

// upsertRatio is the target, as a ratio to a COPY into a temporary table and one INSERT ... ON CONFLICT.
const upsertRatio = 1.1

func init() {
	suites["upsert"] = func(b *bench) error {
		bin, err := pgtest.BinDir()
		if err != nil {
			return err
		}
		return b.eachTable([]string{"bench.daily"}, func(t table) (err error) {
			for _, mix := range upsertMixes {
				err = errors.Join(err, b.upsert(t, filepath.Join(bin, "psql"), mix))
			}
			return errors.Join(err, b.execute("DROP SCHEMA IF EXISTS "+loadSchema+" CASCADE"))
		})
	}
}

// An upsertMix says, as conditions, which of the file's rows the table lacks, and which it has with another value.
type upsertMix struct{ name, missing, changed string }

var upsertMixes = []upsertMix{
	{"a third new, a third changed", "permno % 9 < 3", "permno % 9 >= 6"},
	{"all new", "true", "false"},
	{"all changed", "false", "true"},
	{"none changed", "false", "false"},
}

// upsert holds pq-to-pg --upsert against the statement that a user would write, fed from a ready binary file.
func (b *bench) upsert(t table, psql string, mix upsertMix) error {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	parquet, ready, err := b.inputFiles(t, psql, dir)
	if err != nil {
		return err
	}
	columns, err := b.value(fmt.Sprintf("SELECT string_agg(attname, ' ') FROM pg_attribute WHERE attrelid = '%v'::regclass AND attnum > 0 AND attname NOT IN ('permno', 'date')", t))
	if err != nil {
		return err
	}
	of := func(table string) string { return "(" + table + strings.ReplaceAll(columns, " ", ", "+table) + ")" }
	copied := loadSchema + "." + t.name
	byHand := fmt.Sprintf(`CREATE TEMPORARY TABLE new (LIKE %v); COPY new FROM STDIN (FORMAT binary);
		INSERT INTO %s AS old TABLE new ON CONFLICT (permno, date) DO UPDATE SET %s = %s WHERE %s IS DISTINCT FROM %[4]s`,
		t, copied, of(""), of("excluded."), of("old."))
	contenders := []contender{
		b.loader(t, "COPY, then INSERT ON CONFLICT", true, "/bin/sh", "-c", `exec "$0" -Xc "$1" < "$2"`, psql, byHand, ready),
		b.loader(t, "pq-to-pg --upsert", true, "pq-to-pg", parquet, "--dst-schema", loadSchema, "--upsert"),
	}
	fill := fmt.Sprintf(`INSERT INTO %[1]s SELECT * FROM %[2]v WHERE NOT (%[3]s); ALTER TABLE %[1]s ALTER hsiccd TYPE int USING CASE WHEN %[4]s THEN -1 ELSE hsiccd END;
		ALTER TABLE %[1]s ADD PRIMARY KEY (permno, date)`, copied, t, mix.missing, mix.changed)
	for i, c := range contenders {
		contenders[i].prepare = func(dir string) error {
			return errors.Join(c.prepare(dir), b.execute(fill), b.execute("VACUUM ANALYZE "+copied), b.execute("CHECKPOINT"))
		}
		contenders[i].check = func(string, string) (int64, error) {
			rows, err := b.number("SELECT count(*) FROM " + copied + " WHERE hsiccd >= 0")
			return 0, errors.Join(err, t.checkRows(rows))
		}
	}
	return b.raceLoaders(t.title("upsert, "+mix.name), contenders, upsertRatio)
}
