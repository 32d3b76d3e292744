package repo

import (
	"context"
	"fmt"
	"os"

	"github.com/pqpipe/pqpipe/lib/atomicfile"
	"github.com/pqpipe/pqpipe/lib/pqfooter"
)

// Rewrite replaces a current file or an archive by one with the same rows, which
// write makes of the file as it is under the lock. The name, the permissions and the
// modification time stay. Another hard link to the file keeps the old bytes.
//
// write reports false if there is nothing to do.
func (r *Repo) Rewrite(ctx context.Context, f File, write func(*os.File, *pqfooter.Footer, *atomicfile.File) (bool, error)) error {
	unlock, err := r.lock(ctx, f) // or this copy could undo another run's refresh
	if err != nil {
		return err
	}
	defer unlock()
	source, footer, err := pqfooter.Open(f.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	draft, err := atomicfile.Create(f.Path, atomicfile.KeepMode)
	if err != nil {
		return err
	}
	defer draft.Discard()
	written, err := write(source, footer, draft)
	if err != nil || !written {
		return err
	}
	if _, err := pqfooter.Read(draft, draft.Size()); err != nil {
		return fmt.Errorf("the new file: %w", err)
	}
	draft.SetModTime(info.ModTime())
	_ = source.Close() // Windows will not replace an open file
	return draft.Commit()
}
