package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/pqpipe/pqpipe/lib/atomicfile"
	"github.com/pqpipe/pqpipe/lib/facts"
	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
	"github.com/pqpipe/pqpipe/lib/progress"
	"github.com/pqpipe/pqpipe/lib/recipe"
)

// Policy is what the user allows, or asks for, when a file is replaced.
type Policy struct {
	Archive    bool
	AllowEmpty bool
}

// Draft starts the next version of f, and makes its folder. Defer its Discard.
func (r *Repo) Draft(f File) (*atomicfile.File, error) {
	if err := atomicfile.MakeFolder(f.home()); err != nil {
		return nil, err
	}
	return atomicfile.Create(f.Path, atomicfile.KeepMode)
}

// Publish makes a whole draft the current file f. The old file is archived
// first if the policy says so, or if replacing it could be a slip.
func (r *Repo) Publish(ctx context.Context, f File, draft *atomicfile.File, policy Policy) error {
	unlock, err := r.syncAndLock(ctx, f, draft)
	if err != nil {
		return err
	}
	defer unlock()
	// Another run may have taken the name since the draft began.
	if err := checkCase(f.Path); err != nil {
		return err
	}
	if f.Name.Schema != "" {
		if err := checkCase(filepath.Dir(f.Path)); err != nil {
			return err
		}
	}
	var reason, change string
	switch old, err := pqfooter.ReadFile(f.Path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, pqfooter.ErrEmpty):
		return draft.Commit()
	case err != nil:
		reason = "it is unreadable"
	default:
		if reason, change, err = compare(old, draft, policy); err != nil {
			return err
		}
	}
	if reason != "" || policy.Archive {
		if err := r.keepAndSay(ctx, f, reason); err != nil {
			return err
		}
	}
	if err := draft.Commit(); err != nil {
		return err
	}
	if change != "" {
		r.reporter.Notef("%s: the columns have changed: %s", f, change)
	}
	return nil
}

// syncAndLock waits for the disk first, so that the lock is held briefly.
func (r *Repo) syncAndLock(ctx context.Context, f File, draft *atomicfile.File) (unlock func(), err error) {
	if err := draft.Sync(); err != nil {
		return nil, err
	}
	return r.lock(ctx, f)
}

// compare returns why the old file must be archived and how the columns change,
// each "" if not, or the reason to keep the old file in place.
func compare(old *pqfooter.Footer, draft *atomicfile.File, policy Policy) (reason, change string, err error) {
	next, err := pqfooter.Read(draft, draft.Size())
	if err != nil {
		return "", "", fmt.Errorf("the new file: %w", err)
	}
	if next.Rows == 0 && old.Rows > 0 && !policy.AllowEmpty {
		return "", "", fault.Hint(fmt.Errorf("zero rows would replace a file of %s, which was kept", progress.Rows(old.Rows)),
			"give --allow-empty if the table is meant to be empty")
	}
	before, beforeErr := old.Columns()
	after, afterErr := next.Columns()
	if beforeErr != nil || afterErr != nil {
		return "its columns cannot be compared", "", nil
	}
	change = pqfooter.Change(before, after)
	switch hasRecipe := old.Facts.Recipe != ""; {
	case old.CheckFormat() != nil:
		reason = "a later release wrote it"
	case hasRecipe && !recipe.Same(old.Facts.Recipe, next.Facts.Recipe):
		reason = "its recipe differs"
	case old.Facts.Source == facts.SourceWRDS && next.Facts.Source != facts.SourceWRDS:
		reason = "it is from WRDS and the new one is not"
	case !hasRecipe && change != "":
		reason = "it has other columns"
	case !hasRecipe && next.Rows < old.Rows:
		reason = "it has more rows"
	}
	return reason, change, nil
}

func (r *Repo) keepAndSay(ctx context.Context, f File, reason string) error {
	archive, err := r.keep(ctx, f)
	if err != nil {
		return fmt.Errorf("archiving the old file, which stays in place: %w", err)
	}
	if reason != "" {
		reason = ", since " + reason
	}
	r.reporter.Notef("%s: archived the old file as %s%s", f, archive.Path, reason)
	return nil
}

// Replace is Publish for a file that the user named by its path, and so without
// the guards against slips.
func (r *Repo) Replace(ctx context.Context, f File, draft *atomicfile.File, archive bool) error {
	unlock, err := r.syncAndLock(ctx, f, draft)
	if err != nil {
		return err
	}
	defer unlock()
	if archive && holdsData(f.Path) {
		if err := r.keepAndSay(ctx, f, ""); err != nil {
			return err
		}
	}
	return draft.Commit()
}
