package atomicfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback sets the disk to work without waiting for it, so that the
// final sync has little left to do.
func startWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // the final sync reports failures
}
