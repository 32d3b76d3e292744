// Package facts names what travels with a table from its plan, through the
// Arrow schema's metadata, into the Parquet footer.
package facts

import (
	"strconv"
	"time"

	"github.com/pqpipe/pqpipe/lib/tablename"
)

// Keys of schema and footer metadata.
const (
	KeyStamp         = "last_modified" // db2pq's key
	KeyName          = "pqpipe.name"
	KeySource        = "pqpipe.source"
	KeyRecipe        = "pqpipe.recipe"
	KeySQL           = "pqpipe.sql"
	KeyFetched       = "pqpipe.fetched"
	KeyEstimatedRows = "pqpipe.estimated_rows" // in streams only
	KeyPlan          = "pqpipe.plan"           // in the streams of a script that loads; see package resend
	KeyFormat        = "pqpipe.format"         // in files only
)

// Keys of field metadata.
const (
	KeyPGType = "pqpipe.pg_type" // as format_type prints it
	KeyLabel  = "pqpipe.label"   // the column's comment
)

// FormatVersion is the value of KeyFormat in the files that this release writes.
const FormatVersion = "1"

// SourceWRDS is the Source of every table that was read with --wrds.
const SourceWRDS = "wrds"

// Table holds the facts of one table. A zero field is unknown.
type Table struct {
	Name          tablename.Name
	Stamp         string
	Source        string // SourceWRDS, or host:port/database
	Recipe        string // see package recipe
	SQL           string
	Fetched       time.Time
	EstimatedRows int64
}

// Metadata returns the known facts as parallel lists, as Arrow takes them.
func (t Table) Metadata() (keys, values []string) {
	add := func(key, value string) {
		if value != "" {
			keys, values = append(keys, key), append(values, value)
		}
	}
	add(KeyStamp, t.Stamp)
	add(KeyName, t.Name.String())
	add(KeySource, t.Source)
	add(KeyRecipe, t.Recipe)
	add(KeySQL, t.SQL)
	if !t.Fetched.IsZero() {
		add(KeyFetched, t.Fetched.UTC().Format(time.RFC3339))
	}
	if t.EstimatedRows > 0 {
		add(KeyEstimatedRows, strconv.FormatInt(t.EstimatedRows, 10))
	}
	return keys, values
}

// FromMetadata is the inverse of Metadata. Anyone may have written the
// metadata, so a value that cannot be read counts as unknown.
func FromMetadata(keys, values []string) Table {
	var t Table
	for i, key := range keys {
		switch value := values[i]; key {
		case KeyStamp:
			t.Stamp = value
		case KeyName:
			typed, _ := tablename.Parse(value)
			t.Name = typed.Name
		case KeySource:
			t.Source = value
		case KeyRecipe:
			t.Recipe = value
		case KeySQL:
			t.SQL = value
		case KeyFetched:
			t.Fetched, _ = time.Parse(time.RFC3339, value)
		case KeyEstimatedRows:
			t.EstimatedRows, _ = strconv.ParseInt(value, 10, 64)
		}
	}
	return t
}
