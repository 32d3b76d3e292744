package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/encode"
	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/sqltext"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

const maxColumns = 1600

// layout is the columns that the table will have.
type layout struct {
	fed     []column // one for each field of the stream
	all     []column // those, and the old ones that fill themselves
	dropped []string
	// designed says that some type is the old table's choice and not the stream's.
	designed bool
}

type column struct {
	name string
	pgType
	label string
	old   *oldColumn // of the same name, if there is one
}

// declaration returns the column's name and type.
func (c column) declaration() string { return sqltext.Name(c.name) + " " + c.sql }

// definition adds what the old column had.
func (c column) definition() string {
	sql := c.declaration()
	if c.old != nil && c.old.collation != "" && (c.sql == c.old.sql || isString(c.Type)) {
		sql += " COLLATE " + c.old.collation
	}
	if c.old != nil && c.old.defaultSQL != "" {
		sql += " DEFAULT (" + c.old.defaultSQL + ")"
	}
	return sql
}

func names(columns []column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = sqltext.Name(c.name)
	}
	return strings.Join(quoted, ", ")
}

// chooseLayout makes every refusal that it can before the first row is read.
func (l *load) chooseLayout(ctx context.Context) error {
	fields := l.table.Schema.Fields()
	if len(fields) > maxColumns {
		return fault.Hint(fmt.Errorf("%d columns are past PostgreSQL's limit of %d", len(fields), maxColumns), "export fewer of them")
	}
	if err := l.checkReplaceable(); err != nil {
		return err
	}
	columnNames, asked, err := l.overrides.apply(fields)
	if err != nil {
		return err
	}
	finder := &typeFinder{l.conn, map[string]*pgType{}}
	for i, field := range fields {
		c := column{name: columnNames[i], old: l.old.column(columnNames[i])}
		if c.label, _ = field.Metadata.GetValue(facts.KeyLabel); !sqltext.IsText(c.label) {
			return fmt.Errorf("column %q: its label is not text that PostgreSQL can store", c.name)
		}
		if l.old != nil && l.options.Append && c.old == nil {
			return l.missingColumn(c.name)
		}
		if c.pgType, err = l.chooseType(ctx, finder, field, c, asked[i]); err != nil {
			return fmt.Errorf("column %q: %w", c.name, err)
		}
		l.fed = append(l.fed, c)
	}
	l.all = slices.Clone(l.fed)
	if l.old == nil || l.options.Append {
		return nil
	}
	return l.settleOldColumns(columnNames)
}

func (l *load) checkReplaceable() error {
	switch {
	case !sqltext.IsText(l.table.Facts.Stamp):
		return fault.Hint(errors.New("the stamp is not text that PostgreSQL can store"), "pqmeta set changes a file's stamp")
	case l.old == nil || l.options.Append:
	case !l.old.owned:
		return fault.Hint(fmt.Errorf("only the owner of %s can replace it", l.name), "log in as a member of its owner's role, or give --append")
	case l.old.hasChildren:
		return fault.Hint(fmt.Errorf("other tables inherit from %s, so their rows would go too", l.name), "load those tables, or give --append")
	}
	return nil
}

func (l *load) missingColumn(name string) error {
	var known []string
	for _, c := range l.old.columns {
		known = append(known, c.name)
	}
	err := tablename.Suggest(fmt.Errorf("%s has no column %q to append to", l.name, name), name, known)
	return fault.Hint(err, "add the column, or match it to another with --rename")
}

// settleOldColumns keeps, drops or refuses to lose each column that the stream lacks.
func (l *load) settleOldColumns(fed []string) error {
	var before, after []pqfooter.Column
	for i := range l.old.columns {
		old := &l.old.columns[i]
		before = append(before, pqfooter.Column{Name: old.name, Type: old.sql})
		switch user := cmp.Or(old.view, old.user); {
		case slices.Contains(fed, old.name):
		case old.fillsItself():
			l.all = slices.Insert(l.all, min(i, len(l.all)), column{name: old.name, pgType: old.pgType, old: old})
		case user != "":
			return fault.Hint(fmt.Errorf("the new rows lack column %q, which %s uses", old.name, user), "keep the column in the data, or drop that first")
		default:
			l.dropped = append(l.dropped, old.name)
		}
	}
	for _, c := range l.all {
		after = append(after, pqfooter.Column{Name: c.name, Type: c.sql})
	}
	if change := pqfooter.Change(before, after); change != "" && (change != "reordered" || l.old.inPlace == "") {
		l.notes = append(l.notes, "the columns changed: "+change)
	}
	return nil
}

func (l *load) encoder() *encode.Encoder {
	columns := make([]encode.Column, len(l.fed))
	const firstWithInfiniteIntervals = 17
	for i, c := range l.fed {
		c.FiniteIntervals = pgsql.MajorVersion(l.conn) < firstWithInfiniteIntervals
		columns[i] = encode.Column{Name: c.name, Target: c.Target}
	}
	return encode.New(l.table.Schema, columns)
}

func recordedType(field arrow.Field) string {
	name, _ := field.Metadata.GetValue(facts.KeyPGType)
	return name
}
