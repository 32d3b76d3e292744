// Command demo serves sample tables from a throwaway PostgreSQL, and either takes
// the user through the main jobs (`make demo`) or opens a shell (`make demo-shell`).
// It uses the programs in bin/ and leaves its files in demo/.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/project"
)

//go:embed sample.sql
var sampleTables string

func main() {
	shell := flag.Bool("shell", false, "open a shell instead of giving the tour")
	flag.Parse()
	if err := run(*shell); err != nil {
		fmt.Fprintln(os.Stderr, "demo: error:", err)
		os.Exit(1)
	}
}

func run(shell bool) error {
	root, err := project.Root()
	if err != nil {
		return err
	}
	pgBin, err := pgtest.BinDir()
	if err != nil {
		return err
	}
	fmt.Println("Starting a throwaway PostgreSQL with sample tables...")
	server, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		return err
	}
	defer server.Close()
	db := server.Database("postgres")
	if err := db.Run(context.Background(), sampleTables); err != nil {
		return err
	}
	// The user's own settings stay out, so that nothing reaches their server or repository.
	dir := filepath.Join(root, "demo")
	s := session{dir, append(db.Env(), "DATA_DIR="+dir, "HOME="+dir, "HISTFILE=", "PSQL_PAGER=", "PS1=demo$ ",
		"TERM="+os.Getenv("TERM"), "LANG="+os.Getenv("LANG"), "PATH="+filepath.Join(root, "bin")+":"+pgBin+":"+os.Getenv("PATH"))}
	if shell {
		return s.openShell()
	}
	return s.giveTour()
}

type session struct {
	dir string
	env []string
}

func (s session) bash(args ...string) *exec.Cmd {
	cmd := exec.Command("bash", append([]string{"--norc", "-o", "pipefail"}, args...)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

// giveTour starts from an empty folder, so that it always tells the same story.
func (s session) giveTour() error {
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		return err
	}
	for _, step := range tour {
		fmt.Printf("\n# %s\n", step.say)
		for _, command := range step.commands {
			fmt.Printf("\n$ %s\n", command)
			if err := s.bash("-c", command).Run(); err != nil {
				return fmt.Errorf("%s: %w", command, err)
			}
		}
	}
	fmt.Print(afterTour)
	return nil
}

func (s session) openShell() error {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	fmt.Print(beforeShell)
	shell := s.bash("-i")
	shell.Stdin = os.Stdin
	if err := shell.Start(); err != nil {
		return err
	}
	_ = shell.Wait() // its status is only that of the user's last command
	return nil
}
