package atomicfile

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pqpipe/pqpipe/lib/fault"
)

// MakeFolder creates a folder and its parents, durably.
func MakeFolder(folder string) error {
	if info, err := os.Stat(folder); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(folder)
	if parent != folder {
		if err := MakeFolder(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return SyncFolder(parent)
}

// Remove deletes a file, durably.
func Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// LockFolder waits until no other process holds the folder, and calls waiting
// if that takes a while. The system keeps the lock and drops it when the
// process ends, so none is ever left behind.
func LockFolder(ctx context.Context, folder string, waiting func()) (unlock func(), err error) {
	defer time.AfterFunc(2*time.Second, waiting).Stop()
	lock := folderLock(folder)
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case ctx.Err() != nil:
		_ = lock.Unlock()
		return nil, context.Cause(ctx)
	case err != nil && !isUnsupported(err):
		return nil, fmt.Errorf("locking %s: %w", folder, fault.WithoutPath(err))
	}
	return func() { _ = lock.Unlock() }, nil
}
