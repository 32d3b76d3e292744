package stream

import (
	"os"

	"golang.org/x/sys/unix"
)

// growPipe raises a pipe's buffer from 64 KiB to the most that Linux allows
// without privilege, so that the stages wake each other less often.
func growPipe(end any) {
	if file, ok := end.(*os.File); ok {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, 1<<20) // fails on anything but a pipe
	}
}
