package inspect

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/pqpipe/pqpipe/lib/coltype"
	"github.com/pqpipe/pqpipe/lib/flags"
	"github.com/pqpipe/pqpipe/lib/fresh"
	"github.com/pqpipe/pqpipe/lib/plan"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/repo"
)

// Stale passes on the plans whose file needs a refresh.
func (c Commands) Stale(ctx context.Context, plans io.Reader, options flags.PqmetaStale) error {
	return fresh.Filter(ctx, plans, c.Out, c.Reporter, options.Refresh, func(ctx context.Context, plans []plan.Plan) ([]fresh.Copy, error) {
		copies, swept := make([]fresh.Copy, len(plans)), map[string]bool{}
		for i := 0; i < len(plans) && ctx.Err() == nil; i++ {
			file, err := c.Repo.Place(plans[i].Name)
			if err != nil {
				copies[i].Err = err
				continue
			}
			copies[i] = copyOf(file, plans[i], options)
			// If all is current, no later stage comes to the folder.
			if folder := filepath.Dir(file.Path); !swept[folder] && !options.DryRun {
				c.Repo.Sweep(folder)
				swept[folder] = true
			}
		}
		return copies, context.Cause(ctx)
	})
}

func copyOf(file repo.File, p plan.Plan, options flags.PqmetaStale) fresh.Copy {
	entry, footer := repo.Describe(file)
	switch {
	case errors.Is(entry.Unreadable, fs.ErrNotExist):
		return fresh.Copy{}
	case entry.Format != nil && !options.Force:
		return fresh.Copy{Err: entry.Format}
	}
	found := fresh.Copy{Exists: true, Unreadable: entry.Unreadable, Stamp: entry.Facts.Stamp, Recipe: entry.Facts.Recipe, Fetched: entry.Fetched}
	if options.SameColumns && footer != nil && found.Recipe == "" {
		if change, err := columnChange(footer, p); err != nil {
			found.Err = err
		} else if change != "" {
			found.Hold = "the file has no recipe, and a refresh would change its columns (" + change +
				"); update it once by name, with the options that made it"
		}
	}
	return found
}

func columnChange(footer *pqfooter.Footer, p plan.Plan) (string, error) {
	before, err := footer.Columns()
	after := make([]pqfooter.Column, len(p.Columns))
	for i, column := range p.Columns {
		t, _ := coltype.Parse(column.Type) // a type that we do not know travels as text
		after[i] = pqfooter.Column{Name: column.Name, Type: pqfooter.TypeOf(t)}
	}
	return pqfooter.Change(before, after), err
}
