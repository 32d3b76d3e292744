package load

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pgsql"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// upsertKey is the columns by which an upsert matches rows.
type upsertKey struct {
	columns  []column
	isUnique bool // an index shows that no two rows of the table share it
}

func (k upsertKey) has(name string) bool {
	return slices.ContainsFunc(k.columns, func(c column) bool { return c.name == name })
}

func parseKey(text string) ([]string, error) {
	names, err := recipe.Selection{Columns: text}.ColumnList()
	if err != nil {
		return nil, fmt.Errorf("--key: %s", strings.TrimPrefix(err.Error(), "--columns: "))
	}
	return names, nil
}

// The sets of columns that are unique in all of table $1.
const uniqueSQL = `SELECT indisprimary, (SELECT json_agg(attname ORDER BY n) FROM unnest(indkey) WITH ORDINALITY k(number, n)
  JOIN pg_attribute ON attrelid = indrelid AND attnum = number WHERE n <= indnkeyatts)
FROM pg_index WHERE indrelid = $1 AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL`

// chooseKey takes --key, or else the table's primary key.
func (l *load) chooseKey(ctx context.Context) (err error) {
	if !l.options.Upsert {
		return nil
	}
	var indexes pgsql.Rows
	if l.old != nil {
		if indexes, err = pgsql.Query(ctx, l.conn, uniqueSQL, l.old.oid); err != nil {
			return err
		}
	}
	wanted, unique := l.key, make([][]string, len(indexes))
	for i, row := range indexes {
		if err := json.Unmarshal([]byte(row[1]), &unique[i]); err != nil {
			return err
		}
		if row[0] == "t" && len(l.key) == 0 {
			wanted = unique[i]
		}
	}
	if len(wanted) == 0 {
		return fault.Hint(fmt.Errorf("--upsert has no key to match rows by, since %s has no primary key", l.name), "name the columns with --key")
	}
	for _, name := range wanted {
		c, err := l.keyColumn(name)
		if err != nil {
			return err
		}
		if !l.upsertKey.has(c.name) {
			l.upsertKey.columns = append(l.upsertKey.columns, c)
		}
	}
	l.upsertKey.isUnique = slices.ContainsFunc(unique, func(names []string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !l.upsertKey.has(name) })
	})
	return nil
}

// keyColumn matches a name that the user typed regardless of case, if that is unambiguous.
func (l *load) keyColumn(name string) (column, error) {
	var known []string
	for _, c := range l.fed {
		known = append(known, c.name)
	}
	i := recipe.FindColumnInAnyCase(known, name)
	if i >= 0 && (known[i] == name || l.old.column(name) == nil) {
		return l.fed[i], nil
	}
	err := tablename.Suggest(fmt.Errorf("the new rows lack column %q, which is part of the key", name), name, known)
	return column{}, fault.Hint(err, "match a column to it with --rename, or name other columns with --key")
}
