//go:build stress

package stress_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

var nameParts = []string{
	`"`, "'", "\n", "\r", "\t", `\`, "/", "..", ".", "-", "--", " ", "$(>ran)", "`>ran`", "$HOME", "*", "?", "[a]", "{a,b}", ";", "#", "~", "%2F", "%s", ":x",
	"=", ",", "$$", "/*", "é", "e\u0301", "表", "עב", "\u202e", "\ufeff", "😀", "\x1b[2J", "A", "a", "NUL", "archive", ".parquet",
}

// A random name serves as schema, table, column, label and stamp, and goes
// through every stage and back.
func TestRandomNamesStayText(t *testing.T) {
	random := seeded(t)
	source, destination := rig.Server(t).NewDatabase(t), rig.Server(t).NewDatabase(t)
	for round := range rounds(6, 100) {
		var name string
		for range 1 + random.IntN(5) {
			name += nameParts[random.IntN(len(nameParts))]
		}
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Logf("%q", name)
			box := rig.On(t, source)
			quoted := pgx.Identifier{name}.Sanitize()
			table := quoted + "." + quoted
			source.Exec(t, fmt.Sprintf("CREATE SCHEMA %s; CREATE TABLE %s AS SELECT %s::text AS %[1]s; COMMENT ON COLUMN %[2]s.%[1]s IS %[3]s; COMMENT ON TABLE %[2]s IS %[4]s",
				quoted, table, duck.Quote(name), duck.Quote(name+" (Updated 2026-01-07)")))
			defer source.Exec(t, "DROP SCHEMA "+quoted+" CASCADE")
			box.OK(`db-to-pq -- "$1"; pqrepo archive -- "$1" > archived; pqrepo restore "$(cat archived)"; pqrepo verify
				pqmeta recipes > list; pg-update-pq --force --list list; pq-update-pg -d "$2" -- "$1"`, table, destination.URI())
			defer destination.Exec(t, "DROP SCHEMA "+quoted+" CASCADE")
			equal(t, "a second update", box.OK(`pg-update-pq --list list; pq-update-pg -d "$2" -- "$1"`, table, destination.URI()).Stdout, "")

			facts := fmt.Sprintf("SELECT %s, col_description(tableoid, 1), obj_description(tableoid, 'pg_class') FROM %s", quoted, table)
			equal(t, "the table that came back", fmt.Sprintf("%q", destination.Query(t, facts)), fmt.Sprintf("%q", source.Query(t, facts)))
			var listed []struct{ Schema, Table, Path string }
			must(t, json.Unmarshal([]byte(box.OK("pqrepo list --json").Stdout), &listed))
			equal(t, "files listed", len(listed), 1)
			equal(t, "the name listed", []string{listed[0].Schema, listed[0].Table}, []string{name, name})
			equal(t, "the folder above the schema's", filepath.Dir(filepath.Dir(listed[0].Path)), box.DataDir)
			equal(t, "files, with the archive", len(box.Files(box.DataDir)), 2)
			equal(t, "files elsewhere", strings.Join(append(box.Files(box.Dir), box.Files(box.Home)...), " "), "archived list")
		})
	}
}
