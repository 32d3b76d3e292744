package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/pqpipe/pqpipe/lib/coltype"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// overrides are the pairs of --rename and --type.
type overrides struct{ renames, types []recipe.Pair }

func parseOverrides(f flags.LoadColumns) (overrides, error) {
	renames, renameErr := recipe.Pairs("--rename", f.Rename)
	types, typeErr := recipe.Pairs("--type", f.Type)
	for i, pair := range types {
		if parsed, err := coltype.Parse(pair.Value); err == nil { // any other is for the server to know
			types[i].Value = parsed.String()
		}
	}
	return overrides{renames, types}, cmp.Or(renameErr, typeErr)
}

var systemColumns = []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}

// apply returns the name of each field's column, and the type asked for it, or "".
func (o overrides) apply(fields []arrow.Field) (names, types []string, err error) {
	var given []string
	for _, field := range fields {
		given = append(given, field.Name)
	}
	names, types = slices.Clone(given), make([]string, len(fields))
	if err := cmp.Or(assign("--rename", o.renames, given, names), assign("--type", o.types, names, types)); err != nil {
		return nil, nil, err
	}
	seen := map[string]bool{}
	for i, name := range names {
		switch err = checkName(name); {
		case name == "":
			return nil, nil, fault.Hint(fmt.Errorf("column %d has no name", i+1), "name it in the program that wrote the data")
		case seen[name]:
			err = fmt.Errorf("name %q occurs twice", name)
		case slices.Contains(systemColumns, name):
			err = fmt.Errorf("name %q is that of a system column", name)
		}
		if seen[name] = true; err != nil {
			return nil, nil, fault.Hint(fmt.Errorf("a column's %w", err), "give it another with --rename %.200s=NEW", recipe.QuoteColumn(given[i]))
		}
	}
	return names, types, nil
}

// assign puts each pair's value in the place of the first column with its name.
func assign(flag string, pairs []recipe.Pair, columns, values []string) error {
	for _, pair := range pairs {
		i := slices.Index(columns, pair.Column)
		if i < 0 {
			return tablename.Suggest(fmt.Errorf("%s: there is no column %q", flag, pair.Column), pair.Column, columns)
		}
		values[i] = pair.Value
	}
	return nil
}
