// Package duck reads files with DuckDB, a reader that shares no code with ours.
// It needs cgo and is slow to link, so it stands apart from package rig.
//
//	duck.Query(t, "SELECT permno, ret FROM "+duck.File(path)) // [["14593" "0.012500"]]
//
// Values come back in DuckDB's own text form, with time zone UTC.
package duck

import (
	"database/sql"
	"strings"
	"sync"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // registers the driver
)

// Null stands for SQL's NULL in results.
const Null = "NULL"

// The external file cache is off because tests replace a file within the second
// by which DuckDB would tell the two versions apart.
var open = sync.OnceValues(func() (*sql.DB, error) {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	if err != nil {
		return nil, err
	}
	_, err = db.Exec("SET GLOBAL enable_external_file_cache = false; SET GLOBAL TimeZone = 'UTC'")
	return db, err
})

// DB returns the in-memory database that the package's tests share.
func DB(t testing.TB) *sql.DB {
	t.Helper()
	db, err := open()
	if err != nil {
		t.Fatal(err)
	}
	return db
}

// Quote returns text as an SQL string.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// File returns the table expression that reads a Parquet file.
func File(path string) string { return "read_parquet(" + Quote(path) + ")" }

// Query runs one SELECT or DESCRIBE and returns its rows as text.
func Query(t testing.TB, query string, args ...any) [][]string {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatalf("DuckDB: %v\nin: %s", err, query)
		}
	}
	rows, err := DB(t).Query("SELECT coalesce(COLUMNS(*)::VARCHAR, "+Quote(Null)+") FROM ("+query+"\n)", args...)
	check(err)
	defer rows.Close()
	names, err := rows.Columns()
	check(err)
	var result [][]string
	for rows.Next() {
		row, targets := make([]string, len(names)), make([]any, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		check(rows.Scan(targets...))
		result = append(result, row)
	}
	check(rows.Err())
	return result
}

// Value is Query for a result of one row and one column.
func Value(t testing.TB, query string, args ...any) string {
	t.Helper()
	rows := Query(t, query, args...)
	if len(rows) != 1 || len(rows[0]) != 1 {
		t.Fatalf("want one value, got %q\nfrom: %s", rows, query)
	}
	return rows[0][0]
}

// Rows returns every row of a Parquet file, in its order.
func Rows(t testing.TB, path string) [][]string {
	t.Helper()
	return Query(t, "FROM "+File(path))
}

// Columns returns each column of a Parquet file as "name TYPE".
func Columns(t testing.TB, path string) []string {
	t.Helper()
	var columns []string
	for _, row := range Query(t, "DESCRIBE FROM "+File(path)) {
		columns = append(columns, row[0]+" "+row[1])
	}
	return columns
}

// Metadata returns the key-value pairs in a Parquet file's footer.
func Metadata(t testing.TB, path string) map[string]string {
	t.Helper()
	metadata := map[string]string{}
	for _, row := range Query(t, "SELECT decode(key), decode(value) FROM parquet_kv_metadata("+Quote(path)+")") {
		metadata[row[0]] = row[1]
	}
	return metadata
}
