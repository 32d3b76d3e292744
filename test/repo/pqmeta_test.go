package repo_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestGetAndSet(t *testing.T) {
	box := withDB2PQ(t, rig.Offline(t))
	check.Equal(t, box.OK("pqmeta get crsp.dsi; pqmeta get comp.undated; pqmeta get crsp.dsi_20240701T060000Z").Stdout,
		"Stock - Market Indexes Daily (Updated 2025-02-08)\nStock - Market Indexes Daily (Updated 2024-07-01)\n")
	_, err := duck.DB(t).Exec("COPY (SELECT [1, 2] AS l, uuid() AS u) TO " + duck.Quote(box.Path("duck.parquet")) + " (KV_METADATA {mine: 'kept'})")
	check.Must(t, err)

	const text = "-- it's \"new\" 株\n(Updated 2026-01-07)"
	for _, path := range []string{box.Data("crsp/dsi.parquet"), box.Data("comp/undated.parquet"), box.Path("duck.parquet")} {
		before := fmt.Sprint(duck.Columns(t, path), duck.Rows(t, path))
		check.Equal(t, box.OK(`pqmeta set "$1" -- "$2"; pqmeta get "$1"; pqrepo verify "$1"`, path, text).Stdout, text+"\n")
		check.Equal(t, duck.Metadata(t, path)["last_modified"], text)
		check.Equal(t, fmt.Sprint(duck.Columns(t, path), duck.Rows(t, path)), before)
	}
	check.Equal(t, duck.Metadata(t, box.Path("duck.parquet"))["mine"], "kept")
	check.Contains(t, box.OK("pqmeta set crsp.dsi yesterday").Stderr, "counts as no stamp")
	check.Equal(t, box.OK("pqmeta set crsp.dsi ''; pqmeta get crsp.dsi").Stdout, "")
	box.Fails(2, `pqmeta set crsp.dsi $'\xff'`, "UTF-8")
	box.Fails(1, "pqmeta get missing.parquet", "missing.parquet: no such file")
	box.Fails(1, "mkfifo f.parquet; pqmeta get f.parquet", "not a regular file")
	holds(t, box, db2pqFiles...)
}

func TestShow(t *testing.T) {
	box := withPrices(t)
	box.OK("pgplan s.prices --type id=int64 | pgarrow | arrowpq; pqmeta set s.prices 'Updated 2026-01-07'")
	check.Contains(t, regexp.MustCompile(" +").ReplaceAllString(box.OK("pqmeta show s.prices").Stdout, " "),
		"Rows 100\n", "Last modified Updated 2026-01-07\n", "Recipe s.prices --type id=", "price decimal(8,2) numeric(8,2) Closing price\n")
	var shown struct {
		Name, Recipe, SQL, Format, Fetched string
		Columns                            []struct{ Name, Type, Label string }
	}
	check.Must(t, json.Unmarshal([]byte(box.OK("pqmeta show s.prices --json").Stdout), &shown))
	check.Equal(t, fmt.Sprint(shown.Name, " ", shown.Format, shown.Columns), "s.prices 1[{id int64 } {price decimal(8,2) Closing price}]")
	check.Contains(t, shown.SQL, "SELECT")
	check.Contains(t, shown.Fetched, "Z")
}

func TestRecipesRebuildTheFiles(t *testing.T) {
	box := withPrices(t)
	box.WriteFile("tables.txt", `s.prices --where "id < 9 AND 'a#' <> '\$x'" --rename price=p --max-age 2d
s.prices --as '"My Data"."t.v2"' --limit 3
--query "SELECT 1 AS one -- it's
  , 2 AS two" --as top
`)
	box.OK(`pgplan --list tables.txt | pgarrow | arrowpq
		cp "$DATA_DIR/s/prices.parquet" "$DATA_DIR/s/copied.parquet"
		pqmeta recipes | pgplan --list - | pgarrow | arrowpq --data-dir again`)
	files := box.Files(box.DataDir)
	check.Equal(t, fmt.Sprint(box.Files(box.Path("again"))), "[My Data/t.v2.parquet s/copied.parquet s/prices.parquet top.parquet]")
	for _, name := range files {
		check.Equal(t, fmt.Sprint(duck.Rows(t, box.Path("again/"+name))), fmt.Sprint(duck.Rows(t, box.Data(name))))
	}
	check.Equal(t, box.OK("pqmeta recipes | pgplan --list - | pqmeta stale").Stdout, "")

	listed := box.OK("pqmeta recipes").Stdout
	result := box.OK(`cp "$DATA_DIR/s/prices.parquet" "$DATA_DIR/notes.parquet"; pqmeta recipes`)
	check.Equal(t, result.Stdout, listed)
	check.Contains(t, result.Stderr, "notes: skipped: a list would rebuild it in the folder")

	box.WriteFile(box.Data("s/broken.parquet"), "")
	check.Contains(t, box.Fails(1, "pqmeta recipes s", "s.broken: its recipe is unknown").Stdout, "s.prices --as s.copied")
}

func TestLaterFormatIsNeverLost(t *testing.T) {
	box := withPrices(t)
	box.OK("pgplan s.prices | pgarrow | arrowpq")
	path := box.Data("s/prices.parquet")
	later := strings.Replace(box.ReadFile(path), "pqpipe.format\x18\x011", "pqpipe.format\x18\x012", 1)
	box.WriteFile(path, later)
	for _, command := range []string{"pgplan s.prices | pqmeta stale", "pqmeta set s.prices x", "pqmeta recipes"} {
		check.Equal(t, box.Fails(1, command, `format "2"`, "upgrade pqpipe").Stdout, "")
	}
	box.OK("pqrepo list; pqmeta show s.prices; pqrepo verify; pgplan s.prices | pqmeta stale --force | pgarrow | arrowpq")
	check.Equal(t, box.ReadFile(box.Data("s/archive/prices_20250208T070000Z.parquet")), later)
}
