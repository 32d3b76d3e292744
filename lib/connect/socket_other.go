//go:build !linux && !darwin

package connect

// setUserTimeout does nothing: Windows gives up on unacknowledged data by itself.
func setUserTimeout(uintptr, int) {}
