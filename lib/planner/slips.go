package planner

import (
	"fmt"
	"os"
	"slices"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/report"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// explainSlip says what a missing table's name may have been meant as, if no
// table's name is near it.
func (s *source) explainSlip(server string, schemas []string) {
	info, err := os.Stat(s.recipe.Table)
	switch {
	case s.typed.Schema == "" && slices.Contains(schemas, s.typed.Table):
		s.err = fault.Hint(s.err, "%s is a schema: write a table as %[1]s.TABLE, or give --schema %[1]s for all of them", s.typed.Name)
	case len(fault.Hints(s.err)) > 0:
	case err == nil && info.Mode().IsRegular():
		s.err = fault.Hint(s.err, "%s is a file: give a table list with --list", s.recipe.Table)
	case s.typed.Schema == "":
		s.err = fault.Hint(s.err, "write it as schema.table")
	default:
		s.err = fault.Hint(s.err, "it was looked for in %s", server)
	}
}

// checkSchemaIsMeant stops "dsi --schema crsp", which reads like one table and
// would download them all.
func checkSchemaIsMeant(sources []*source) error {
	members := map[string]tablename.Name{}
	for _, s := range sources {
		if s.fromSchema {
			members[s.Name.Table] = s.Name
		}
	}
	for _, s := range sources {
		if s.err == nil || s.typed.Schema != "" {
			continue
		}
		for _, name := range s.typed.Candidates() {
			if meant, ok := members[name.Table]; ok {
				return fault.Usage(fault.Hint(fmt.Errorf("--schema takes all of a schema, and does not say where %s is", s.recipe.Table),
					"for that table alone, give %s without --schema", meant))
			}
		}
	}
	return nil
}

// noteIdleDrops names each --drop that drops nothing. That is no error, since a
// column may leave its source.
func noteIdleDrops(shared []string, sources []*source, reporter *report.Reporter) {
	note := func(prefix string, drop []string, columns []catalog.Column) {
		patterns, _ := recipe.Patterns(drop)
		for i, pattern := range patterns {
			if len(columns) > 0 && !slices.ContainsFunc(columns, matchesAny(patterns[i:i+1])) {
				reporter.Notef("%s--drop %q matches no column", prefix, pattern)
			}
		}
	}
	var all []catalog.Column
	for _, s := range sources {
		note(s.title()+": ", s.recipe.Drop, s.Columns)
		if len(shared) > 0 {
			all = append(all, s.Columns...)
		}
	}
	note("", shared, all)
}
