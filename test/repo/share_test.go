package repo_test

import (
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

func TestSharesOfATableList(t *testing.T) {
	box := rig.New(t)
	box.DB.Exec(t, `CREATE TABLE large AS SELECT n FROM generate_series(1, 900) n;
		CREATE TABLE wide AS SELECT n, 2 AS b, 3 AS c FROM generate_series(1, 200) n;
		CREATE TABLE small AS SELECT 'x' AS s FROM generate_series(1, 10); ANALYZE`)
	box.WriteFile("tables.txt", "public.small \\\n  --where \"s <> '\n-- end of plan\n'\"\npublic.wide\npublic.large\n")
	box.OK("pgplan --list tables.txt >plans")
	check.Equal(t, box.OK("pqmeta share 1/2 <plans | pgarrow | arrowpq").Stdout, paths(box, "public/large.parquet"))
	check.Equal(t, box.OK("pqmeta share 2/2 <plans | pgarrow | arrowpq").Stdout, paths(box, "public/wide.parquet", "public/small.parquet"))
	check.Equal(t, box.OK("pqmeta share 4/4 <plans; pqmeta share 1/1; pqmeta stale <plans").Stdout, "")
	box.Fails(2, "pqmeta share 0/2 <plans", "from 1 to N")
	box.Fails(1, "head -n 8 plans | pqmeta share 1/1", "cut off")
}
