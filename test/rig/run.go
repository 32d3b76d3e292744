package rig

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// hangLimit ends a command that waits for ever. It is no measure of speed.
const hangLimit = 5 * time.Minute

// A Result is what a command left behind.
type Result struct {
	Stdout, Stderr string
	Status         int // -1 if a signal ended bash itself
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout: %.2000q\nstderr:\n%s", r.Status, r.Stdout, r.Stderr)
}

// Command prepares a bash script, with errexit and pipefail set and args as $1
// and on, for a test that wires or signals it itself. It runs in a session of
// its own, without a terminal, and is killed with its children when the test ends.
func (s *Sandbox) Command(script string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), hangLimit)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-e", "-o", "pipefail", "-c", script, "bash"}, args...)...)
	cmd.Dir, cmd.Env = s.Dir, s.Env()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// Run runs a script as Command prepares it, with empty input.
func (s *Sandbox) Run(script string, args ...string) Result {
	s.t.Helper()
	return s.RunInput("", script, args...)
}

// RunInput is Run with text on standard input. A Go panic in the output fails
// the test, whatever the test expects.
func (s *Sandbox) RunInput(input, script string, args ...string) Result {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := s.Command(script, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) {
		s.t.Fatalf("$ %s\n%v", script, err)
	}
	result := Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
	if strings.Contains(result.Stderr, "\ngoroutine ") {
		s.t.Fatalf("$ %s\npanicked: %v", script, result)
	}
	return result
}

// OK runs a script that must succeed.
func (s *Sandbox) OK(script string, args ...string) Result {
	s.t.Helper()
	result := s.Run(script, args...)
	if result.Status != 0 {
		s.t.Fatalf("$ %s %q\n%v", script, args, result)
	}
	return result
}

// Fails runs a script that must exit with status and have each message on stderr.
func (s *Sandbox) Fails(status int, script string, messages ...string) Result {
	s.t.Helper()
	result := s.Run(script)
	if result.Status != status {
		s.t.Fatalf("$ %s\nwant exit status %d, got %v", script, status, result)
	}
	for _, message := range messages {
		if !strings.Contains(result.Stderr, message) {
			s.t.Errorf("$ %s\nstderr lacks %q:\n%s", script, message, result.Stderr)
		}
	}
	return result
}
