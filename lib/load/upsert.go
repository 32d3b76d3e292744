package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/sqltext"
)

// roomForJoins spares most upserts the temporary files that the default of 4 MB would need.
const roomForJoins = `SELECT set_config('work_mem', '64MB', true) WHERE pg_size_bytes(current_setting('work_mem')) < pg_size_bytes('64MB')`

// prepareUpsert stages the rows, and checks that their key tells them apart.
func (l *load) prepareUpsert(ctx context.Context) error {
	if err := l.fillTemporary(ctx); err != nil {
		return err
	}
	key := names(l.upsertKey.columns)
	err := execute(ctx, l.conn, roomForJoins, "SET LOCAL jit = off",
		"SET LOCAL default_statistics_target = 10", "ANALYZE "+l.staging.SQL()+" ("+key+")", "SET LOCAL default_statistics_target TO DEFAULT")
	if err != nil {
		return err
	}
	rows, err := pgsql.Query(ctx, l.conn, fmt.Sprintf("SELECT ROW(%[1]s), num_nulls(%[1]s) > 0, count(*) FROM %s GROUP BY %[1]s HAVING count(*) > 1 OR num_nulls(%[1]s) > 0 LIMIT 1",
		key, l.staging.SQL()))
	switch {
	case err != nil || len(rows) == 0:
		return err
	case rows[0][1] == "t":
		return fault.Hint(fmt.Errorf("a new row has the key %s, and a NULL matches no row", l.showKey(rows[0][0])), "fill in the key, or name other columns with --key")
	}
	return fault.Hint(fmt.Errorf("the key %s is repeated: %s of the new rows have it", l.showKey(rows[0][0]), rows[0][2]),
		"keep one row for each key, or name more columns with --key")
}

func (l *load) showKey(values string) string {
	var columns []string
	for _, c := range l.upsertKey.columns {
		columns = append(columns, c.name)
	}
	return fmt.Sprintf("(%s)=%.200s", strings.Join(columns, ", "), values)
}

// merge updates the rows that differ and adds those that are new. Unlike ON CONFLICT, it
// needs no unique index, locks no row that stays, and lets the input lack a NOT NULL column.
// It is one statement, so foreign keys are checked when all the rows are there.
func (l *load) merge(ctx context.Context) error {
	m := l.newMerger()
	if err := l.steerJoins(ctx); err != nil {
		return err
	}
	if err := l.checkOneRowPerKey(ctx, m); err != nil {
		return err
	}
	var expected pgsql.Rows
	if l.old.intercepts {
		var err error
		expected, err = pgsql.Query(ctx, l.conn, fmt.Sprintf("SELECT (SELECT count(*) FROM %s, %s WHERE %s AND %s), (SELECT count(*) FROM %s)",
			m.old, m.new, m.matches, differ(m.updated), m.unmatched()))
		if err != nil {
			return err
		}
	}
	done, err := pgsql.Query(ctx, l.conn, m.statement())
	if err != nil {
		return err
	}
	if expected != nil && !slices.Equal(done[0], expected[0]) {
		return fmt.Errorf("the server updated %s rows of %s and added %s of %s; a trigger or rule may have dropped or diverted some",
			done[0][0], expected[0][0], done[0][1], expected[0][1])
	}
	for _, c := range m.computed {
		differs, err := value(ctx, l.conn, fmt.Sprintf("SELECT true FROM %s, %s WHERE %s AND %s LIMIT 1", m.old, m.new, m.matches, differ([]column{c})))
		if err != nil || differs != "" {
			return cmp.Or(err, computedDiffers(c))
		}
	}
	updated, added := pgsql.Int(done[0][0]), pgsql.Int(done[0][1])
	l.outcome = fmt.Sprintf("%s added, %s updated, %s unchanged", progress.Rows(added), progress.Rows(updated), progress.Rows(l.rows-added-updated))
	return execute(ctx, l.conn, "SET LOCAL enable_nestloop TO DEFAULT")
}

// steerJoins keeps the server from scanning the table once for each new row. It would
// do so if it took the table for nearly empty, although the same statement fills it.
func (l *load) steerJoins(ctx context.Context) error {
	text, err := value(ctx, l.conn, catalog.PlanQuery("SELECT FROM "+l.name.SQL(), false))
	if err != nil {
		return err
	}
	scan, err := catalog.ParsePlan(text)
	if err != nil || scan.Rows >= float64(l.rows) {
		return err
	}
	return execute(ctx, l.conn, "SET LOCAL enable_nestloop = off")
}

func (l *load) checkOneRowPerKey(ctx context.Context, m merger) error {
	if l.upsertKey.isUnique && !l.old.hasChildren {
		return nil
	}
	key := each(l.upsertKey.columns, "t.%s", ", ")
	shared, err := value(ctx, l.conn, fmt.Sprintf("SELECT ROW(%[1]s) FROM %s, %s WHERE %s GROUP BY %[1]s HAVING count(*) > 1 LIMIT 1", key, m.old, m.new, m.matches))
	if shared == "" {
		return err
	}
	return fault.Hint(fmt.Errorf("several rows of %s have the key %s", l.name, l.showKey(shared)), "name columns that tell its rows apart with --key")
}

// merger holds the pieces of an upsert's SQL, in which t is the table and s the staged rows.
type merger struct {
	table, old, new, matches string
	inserted, updated        []column
	computed                 []column // no UPDATE may set them
}

func (l *load) newMerger() merger {
	m := merger{table: l.name.SQL(), old: l.name.SQL() + " t", new: l.staging.SQL() + " s", matches: each(l.upsertKey.columns, "t.%[1]s = s.%[1]s", " AND ")}
	for _, c := range l.fed {
		if !isGenerated(c) {
			m.inserted = append(m.inserted, c)
		}
		switch {
		case isGenerated(c):
			m.computed = append(m.computed, c)
		case l.upsertKey.has(c.name):
		case c.old.identityAlways:
			m.computed = append(m.computed, c)
		default:
			m.updated = append(m.updated, c)
		}
	}
	return m
}

func (m merger) unmatched() string {
	return fmt.Sprintf("%s WHERE NOT EXISTS (SELECT FROM %s WHERE %s)", m.new, m.old, m.matches)
}

// statement returns the counts of rows updated and added.
func (m merger) statement() string {
	update := "SELECT WHERE false"
	if len(m.updated) > 0 {
		update = fmt.Sprintf("UPDATE %s SET %s FROM %s WHERE %s AND %s RETURNING 1", m.old, each(m.updated, "%[1]s = s.%[1]s", ", "), m.new, m.matches, differ(m.updated))
	}
	insert := fmt.Sprintf("INSERT INTO %s %s OVERRIDING SYSTEM VALUE SELECT %s FROM %s RETURNING 1", m.table, listed(m.inserted), names(m.inserted), m.unmatched())
	return fmt.Sprintf("WITH updated AS (%s), added AS (%s) SELECT (SELECT count(*) FROM updated), (SELECT count(*) FROM added)", update, insert)
}

// differ compares values byte by byte, since json has no equality, and 1.0 equals 1.00.
func differ(columns []column) string {
	return fmt.Sprintf("record_image_ne(ROW(%s), ROW(%s))", each(columns, "t.%s", ", "), each(columns, "s.%s", ", "))
}

// each puts every column's quoted name into a pattern.
func each(columns []column, pattern, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(pattern, sqltext.Name(c.name))
	}
	return strings.Join(parts, separator)
}
