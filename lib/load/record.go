package load

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/pqpipe/pqpipe/lib/sqltext"
	"github.com/pqpipe/pqpipe/lib/stamp"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// record is what a load notes in the comment on the table's row type, as JSON.
// The table's own comment is the stamp, as db2pq has it.
type record struct {
	Recipe  string    `json:"pqpipe.recipe,omitempty"`
	Source  string    `json:"pqpipe.source,omitempty"`
	Fetched time.Time `json:"pqpipe.fetched,omitzero"`
	// Columns is a checksum of the names and types, if the stream chose them all.
	Columns uint32 `json:"pqpipe.columns,omitempty"`
}

func parseRecord(comment string) (r record) {
	_ = json.Unmarshal([]byte(comment), &r) // any other comment is no record
	return r
}

func addColumn(checksum uint32, name, sql string) uint32 {
	return crc32.Update(checksum, crc32.IEEETable, []byte(name+"\x00"+sql+"\x00"))
}

// typesAreOurs reports whether a load chose the table's types, and nobody has changed them.
func (e *existing) typesAreOurs() bool {
	var checksum uint32
	for _, c := range e.columns {
		checksum = addColumn(checksum, c.name, c.sql)
	}
	return parseRecord(e.record).Columns == checksum
}

// comments returns the statements that set the stamp, the record and the labels.
// A comment of the user's own stays unless the stream has one for its place.
func (l *load) comments() []string {
	var old existing
	if l.old != nil {
		old = *l.old
	}
	facts, tableComment, noted := l.table.Facts, old.comment, record{}
	if _, isStamp := stamp.Parse(tableComment); isStamp {
		tableComment = ""
	}
	appended, inPlace := l.options.Append && l.old != nil, old.inPlace != ""
	if !l.options.Append {
		tableComment = cmp.Or(facts.Stamp, tableComment)
		noted = record{Recipe: facts.Recipe, Source: facts.Source, Fetched: cmp.Or(facts.Fetched, time.Now()).UTC().Truncate(time.Second)}
	}
	if appended {
		noted.Columns = parseRecord(old.record).Columns
	} else if !l.designed && (l.old == nil || old.typesAreOurs()) {
		for _, c := range l.all {
			noted.Columns = addColumn(noted.Columns, c.name, c.sql)
		}
	}
	typeComment := old.record
	if encoded, _ := json.Marshal(noted); noted != (record{}) {
		typeComment = string(encoded)
	} else if parseRecord(old.record) != (record{}) {
		typeComment = ""
	}

	var statements []string
	set := func(object, text, was string) {
		if !appended && !inPlace {
			was = "" // the table is a new one
		}
		if text != was {
			statements = append(statements, commentOn(object, text))
		}
	}
	set("TABLE "+l.name.SQL(), tableComment, old.comment)
	set("TYPE "+l.name.SQL(), typeComment, old.record)
	for _, c := range l.all {
		var was string
		if now := l.old.column(c.name); now != nil {
			was = now.comment
		}
		if !appended {
			set("COLUMN "+l.name.SQL()+"."+sqltext.Name(c.name), cmp.Or(c.label, was), was)
		}
	}
	return statements
}

// commentOn removes the comment if text is empty.
func commentOn(object, text string) string {
	return "COMMENT ON " + object + " IS " + sqltext.Text(text)
}

// analyze gives a wide table a smaller sample. At half a microsecond for each
// value, a full one of 950 columns would take longer than most loads.
func (l *load) analyze(table tablename.Name) []string {
	const fullSampleColumns = 20
	return []string{
		fmt.Sprintf("SELECT set_config('default_statistics_target', greatest(1, current_setting('default_statistics_target')::int * %d / %d)::text, true)",
			fullSampleColumns, max(len(l.all), fullSampleColumns)),
		"ANALYZE " + table.SQL(),
	}
}
