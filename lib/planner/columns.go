package planner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pqpipe/pqpipe/lib/catalog"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/recipe"
	"github.com/pqpipe/pqpipe/lib/tablename"
)

// findColumn returns the index of a column that the user named: exactly if
// there is one, else in lower case.
func findColumn(names []string, typed string) int {
	if i := slices.Index(names, typed); i >= 0 {
		return i
	}
	return slices.Index(names, strings.ToLower(typed))
}

func columnNames(columns []catalog.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return names
}

func noColumn(flag, typed string, names []string) error {
	return tablename.Suggest(fmt.Errorf("%s: there is no column %s", flag, recipe.QuoteColumn(typed)), typed, names)
}

// selectColumns applies --columns, --drop and --keep, in that order, and
// respells --columns with the names that it matched.
func selectColumns(columns []catalog.Column, selection *recipe.Selection) ([]catalog.Column, error) {
	if len(columns) == 0 {
		return nil, errors.New("it has no columns")
	}
	selected := slices.Clone(columns)
	if listed, _ := selection.ColumnList(); len(listed) > 0 {
		names := columnNames(columns)
		selected = nil
		for _, typed := range listed {
			i := findColumn(names, typed)
			if i < 0 {
				return nil, noColumn("--columns", typed, names)
			}
			selected = append(selected, columns[i])
		}
		selection.Columns = recipe.JoinColumns(columnNames(selected))
	}
	drop, _ := recipe.Patterns(selection.Drop)
	if selected = slices.DeleteFunc(selected, matchesAny(drop)); len(selected) == 0 {
		return nil, errors.New("--drop leaves no columns")
	}
	keep, _ := recipe.Patterns(selection.Keep)
	for i := range keep {
		if !slices.ContainsFunc(selected, matchesAny(keep[i:i+1])) {
			return nil, fmt.Errorf("--keep %q matches no column that is left", keep[i])
		}
	}
	if len(keep) > 0 {
		selected = slices.DeleteFunc(selected, func(column catalog.Column) bool { return !matchesAny(keep)(column) })
	}
	return selected, nil
}

// checkUnambiguous fails if a selected name is that of several columns of a query.
func checkUnambiguous(selected, all []catalog.Column) error {
	count := make(map[string]int, len(all))
	for _, column := range all {
		count[column.Name]++
	}
	for _, column := range selected {
		if count[column.Name] > 1 {
			return fault.Hint(fmt.Errorf("two columns of the query are named %s", recipe.QuoteColumn(column.Name)),
				"give one another name with AS, or join with USING")
		}
	}
	return nil
}

func matchesAny(patterns []*regexp.Regexp) func(catalog.Column) bool {
	return func(column catalog.Column) bool {
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(column.Name) })
	}
}

// resolvePairs matches the values of --rename or --type to columns, and returns
// them by the column's index and respelled with its name. The first optional of
// them may name a column that this table lacks.
func resolvePairs(flag string, texts, names []string, optional int) (map[int]string, []string, error) {
	pairs, _ := recipe.Pairs(flag, texts)
	values := map[int]string{}
	var respelled []string
	for n, pair := range pairs {
		if i := findColumn(names, pair.Column); i >= 0 {
			pair.Column = names[i]
			values[i], respelled = pair.Value, append(respelled, pair.String())
		} else if n >= optional {
			return nil, nil, noColumn(flag, pair.Column, names)
		}
	}
	return values, respelled, nil
}

// sharedOptions are the options of the command line. Over several tables, a
// --rename or --type applies to those that have the column.
type sharedOptions struct {
	recipe.Options
	optionalRenames, optionalTypes int
}

// newSharedOptions fails on a column that no table has, which is a typing slip.
func newSharedOptions(options recipe.Options, sources []*source) (sharedOptions, error) {
	shared := sharedOptions{Options: options}
	if len(sources) < 2 || len(options.Rename)+len(options.Type) == 0 {
		return shared, nil
	}
	shared.optionalRenames, shared.optionalTypes = len(options.Rename), len(options.Type)
	var names []string
	for _, s := range sources {
		names = append(names, columnNames(s.Columns)...)
		renames, _ := recipe.Pairs("--rename", s.recipe.Over(options).Rename)
		for _, pair := range renames {
			names = append(names, pair.Value)
		}
	}
	if _, _, err := resolvePairs("--rename", options.Rename, names, 0); err != nil {
		return shared, err
	}
	_, _, err := resolvePairs("--type", options.Type, names, 0)
	return shared, err
}
