//go:build engines

package engines

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
)

// R's write_dataset needs dplyr, and names its folders with the same code as pyarrow's.
const writeWithR = `for (year in 2023:2024) {
  dir.create(paste0("from_r/year=", year), recursive = TRUE);
  rows <- data.frame(n = year - 2022L, ret = if (year == 2023) NA else 0.5, kind = factor(letters[year - 2022]), day = as.Date("2024-02-29"));
  arrow::write_parquet(rows, paste0("from_r/year=", year, "/part-0.parquet"))
}`

func TestWhatSparkPandasAndRWriteIsLoaded(t *testing.T) {
	box := newBox(t)
	box.OK(strings.Replace(engines["spark"], "read_spark.py", "write_spark.py", 1))
	box.OK(`"$ROOT/.cache/r/bin/Rscript" -e "$1"`, strings.ReplaceAll(writeWithR, "\n", " "))
	box.WriteFile("from_r.want", "1|NULL|a|2024-02-29|2023\n2|0.5|b|2024-02-29|2024")
	wants, _ := filepath.Glob(box.Path("*.want"))
	check.Is(t, "the files and folders written", len(wants), 23)
	for _, want := range wants {
		path := strings.TrimSuffix(want, ".want")
		table := strings.TrimSpace(box.OK(`pq-to-pg "$1"`, path).Stdout)
		var lines []string
		for _, row := range box.DB.Query(t, "TABLE "+table+" ORDER BY n") {
			lines = append(lines, strings.Join(row, "|"))
		}
		check.Is(t, table, strings.Join(lines, "\n"), box.ReadFile(want))
	}
	check.Equal(t, box.DB.Query(t, "SELECT pg_typeof(year), pg_typeof(gvkey), pg_typeof(day), pg_typeof(price), pg_typeof(zip) FROM partitions, (SELECT zip FROM unnamed) u LIMIT 1"),
		[][]string{{"bigint", "text", "date", "numeric", "text"}})
}
