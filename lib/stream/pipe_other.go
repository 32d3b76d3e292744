//go:build !linux

package stream

// growPipe does nothing: only Linux can resize a pipe.
func growPipe(any) {}
