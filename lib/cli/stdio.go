package cli

import (
	"fmt"
	"os"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/report"
)

// BinaryStdout returns stdout, or a usage error if it is a terminal.
func BinaryStdout(format, hint string) (*os.File, error) {
	if report.IsTerminal(os.Stdout) {
		return nil, fault.Usage(fault.Hint(fmt.Errorf("will not write %s to a terminal", format), "%s", hint))
	}
	return os.Stdout, nil
}

// PipedStdin returns stdin, or a usage error if it is a terminal.
func PipedStdin(format, hint string) (*os.File, error) {
	if report.IsTerminal(os.Stdin) {
		return nil, fault.Usage(fault.Hint(fmt.Errorf("expected %s on stdin, which is a terminal", format), "%s", hint))
	}
	return os.Stdin, nil
}
