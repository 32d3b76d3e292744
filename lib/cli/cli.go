// Package cli holds what all the programs share at the top level: parsing
// flags, --help and --version, signals, and the exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"slices"
	"strconv"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"github.com/pqpipe/pqpipe/lib/fault"
	"github.com/pqpipe/pqpipe/lib/report"
)

// Version is set by the build.
var Version = "devel"

// Exit statuses.
const (
	ExitOK      = 0
	ExitFailure = 1
	ExitUsage   = 2
)

// ErrInterrupted is the cause of a context that a signal ended.
var ErrInterrupted = errors.New("interrupted")

// ErrSilent gives exit status 1 without a message, for a command that answers
// a question by its status.
var ErrSilent = errors.New("silent failure")

// Common holds the flags that every program has.
type Common struct {
	Quiet   bool             `short:"q" help:"Print errors only."`
	Verbose bool             `short:"v" help:"Also say how each decision was made."`
	Version kong.VersionFlag `help:"Print the version."`
}

func (c *Common) common() *Common { return c }

// Program is a pointer to a struct of kong flags that embeds Common.
type Program interface {
	// About says what the program does, and gives an example.
	About() string
	common() *Common
}

// Call is one run of a program.
type Call struct {
	// Command is the first word of the chosen subcommand, if there are any.
	Command string
	*report.Reporter
}

// Main parses the command line into program, calls run, and returns the exit
// status. The context ends on SIGINT, SIGTERM and SIGHUP.
func Main(name string, program Program, run func(context.Context, Call) error) int {
	return Run(name, os.Args[1:], os.Stdout, program, run)
}

// Run is Main for the given arguments. --help and --version print to help.
func Run(name string, args []string, help io.Writer, program Program, run func(context.Context, Call) error) int {
	call := Call{Reporter: &report.Reporter{Program: name, Out: os.Stderr, TallyPath: os.Getenv(report.TallyVariable)}}
	answered := false
	parsed, err := NewParser(name, program,
		kong.Description(program.About()), kong.Writers(help, os.Stderr), kong.Exit(func(int) { answered = true }),
	).Parse(args)
	if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
		err = fmt.Errorf("argument %d is not UTF-8 text", i+1) // kong would change it silently
	}
	switch {
	case answered:
		return ExitOK
	case err != nil:
		call.Error(fault.Hint(err, "see %s --help", name))
		return ExitUsage
	}
	if command := parsed.Selected(); command != nil {
		call.Command = command.Name
	}
	call.Quiet, call.Verbose = program.common().Quiet, program.common().Verbose

	ctx, stop := interruptible(call.TallyPath != "")
	defer stop()
	err = guarded(ctx, call, run)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil && !errors.Is(err, ErrSilent) {
		call.Error(err)
	}
	switch {
	case fault.IsUsage(err):
		return ExitUsage
	case err != nil || call.HasFailed():
		return ExitFailure
	}
	return ExitOK
}

// grace is how long an interrupted program has to clean up. Past it, the program
// is blocked on something that no context reaches, such as a full pipe.
const grace = 850 * time.Millisecond

func guarded(ctx context.Context, call Call, run func(context.Context, Call) error) error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer fault.Recover(&err, "internal fault")
		err = run(ctx, call)
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(grace):
		return context.Cause(ctx)
	}
}

// NewParser returns the parser for a struct of kong flags. Slice flags need the
// tag sep:"none", or kong splits their values at commas.
func NewParser(name string, flags any, options ...kong.Option) *kong.Kong {
	return kong.Must(flags, append(options, kong.Name(name), kong.Vars{"version": name + " " + Version},
		kong.KindMapper(reflect.Int, decimal), kong.KindMapper(reflect.Int64, decimal))...)
}

// decimal reads an integer flag. To kong, 010 would be 8.
var decimal = kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("int")
	if err != nil {
		return err
	}
	value, err := strconv.ParseInt(token.String(), 10, target.Type().Bits())
	if err != nil {
		return fmt.Errorf("expected a whole number, not %q", token.String())
	}
	target.SetInt(value)
	return nil
})

// interruptible returns a context that a signal ends. A shell passes no signal
// on to its pipeline, so a stage of a script also stops once the script is gone.
func interruptible(inScript bool) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // or Notify would undo nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Catching SIGPIPE makes a closed stdout a write error, so clean-up runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	parent := os.Getppid()
	go func() {
		var poll <-chan time.Time
		if inScript {
			poll = time.Tick(200 * time.Millisecond)
		}
		for os.Getppid() == parent {
			select {
			case <-poll:
			case <-signals:
				signal.Stop(signals) // a second signal kills
				cancel(ErrInterrupted)
				return
			case <-ctx.Done():
				return
			}
		}
		cancel(ErrInterrupted)
	}()
	return ctx, func() { cancel(nil) }
}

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
