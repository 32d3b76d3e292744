package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pqpipe/pqpipe/test/relay"
)

// A contender is a command to be timed. It runs in an empty folder, which is also
// its HOME and DATA_DIR, with the programs on PATH and PG* naming the server.
type contender struct {
	name    string
	command []string
	// prepare, if set, runs untimed before each run.
	prepare func(dir string) error
	// check fails unless the run did the whole job, and returns the bytes written.
	check func(dir, stdout string) (size int64, err error)
}

// A course is the way to the server. If link is set, it leads through a relay.
type course struct {
	server endpoint
	link   *relay.Options
}

// A result is what one run took.
type result struct {
	name                   string
	wall, cpu              time.Duration
	peakMB, fileMB, wireMB float64
	connections            int64
}

// race returns each contender's run of median wall time, with the highest memory
// of all its runs. They take turns, so that a drift in the machine's speed falls
// on all alike.
func (b *bench) race(c course, contenders ...contender) ([]result, error) {
	runs := make([][]result, len(contenders))
	for range b.Runs {
		for i, who := range contenders {
			r, err := b.runOnce(c, who)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", who.name, cmp.Or(b.ctx.Err(), err))
			}
			runs[i] = append(runs[i], r)
		}
	}
	medians := make([]result, len(contenders))
	for i, own := range runs {
		slices.SortFunc(own, func(a, b result) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = own[len(own)/2]
		for _, r := range own {
			medians[i].peakMB = max(medians[i].peakMB, r.peakMB)
		}
	}
	return medians, nil
}

func (b *bench) runOnce(c course, who contender) (r result, err error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(dir)
	if who.prepare != nil {
		if err := who.prepare(dir); err != nil {
			return r, err
		}
	}
	if c.link != nil {
		link, err := relay.Start(c.server.port, *c.link)
		if err != nil {
			return r, err
		}
		c.server.port = link.Port
		defer func() {
			link.Close()
			r.wireMB, r.connections = megabytes(link.ToClient.Load()+link.ToServer.Load()), link.Connections.Load()
		}()
	}
	var stdout, stderr strings.Builder
	cmd := b.command(c.server, dir, who.command...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if r, err = measure(cmd); err != nil {
		return r, fmt.Errorf("%w\n%s", err, &stderr)
	}
	size, err := who.check(dir, stdout.String())
	r.name, r.fileMB = who.name, megabytes(size)
	return r, err
}

// command prepares a program as a contender's is run. A bare name is one of ours;
// give any other by its path.
func (b *bench) command(server endpoint, dir string, words ...string) *exec.Cmd {
	program := words[0]
	if !strings.Contains(program, "/") {
		program = b.bin + "/" + program
	}
	cmd := exec.CommandContext(b.ctx, program, words[1:]...)
	cmd.Dir = dir
	cmd.Env = append(server.env(), "HOME="+dir, "DATA_DIR="+dir, "PATH="+b.bin+":"+os.Getenv("PATH"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }
