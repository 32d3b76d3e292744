package repo_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/duck"
	"github.com/pqpipe/pqpipe/test/rig"
)

func temporaries(box *rig.Sandbox) []string {
	return slices.DeleteFunc(box.Files(box.DataDir), func(name string) bool { return !strings.Contains(name, "/.") })
}

// stalled starts an arrowpq that has all of in.arrow but its end, and returns
// once that has begun its file. finish sends the rest.
func stalled(t *testing.T, box *rig.Sandbox) (cmd *exec.Cmd, finish func()) {
	whole, before := box.ReadFile("in.arrow"), temporaries(box)
	cmd = box.Command("exec arrowpq")
	in, err := cmd.StdinPipe()
	check.Must(t, err)
	check.Must(t, cmd.Start())
	_, err = io.WriteString(in, whole[:len(whole)-8])
	check.Must(t, err)
	for deadline := time.Now().Add(time.Minute); len(temporaries(box)) <= len(before); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("arrowpq began no file")
		}
	}
	return cmd, func() {
		_, err := io.WriteString(in, whole[len(whole)-8:])
		check.Must(t, err)
		check.Must(t, in.Close())
	}
}

func TestSignals(t *testing.T) {
	box := withPrices(t)
	box.OK("pgplan s.prices | pgarrow > in.arrow")
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		cmd, _ := stalled(t, box)
		check.Must(t, cmd.Process.Signal(signal))
		check.Equal(t, fmt.Sprint(cmd.Wait()), "exit status 1")
		holds(t, box)
	}

	live, finish := stalled(t, box)
	spared := temporaries(box)
	killed, _ := stalled(t, box)
	check.Must(t, killed.Process.Kill())
	_ = killed.Wait()
	check.Equal(t, box.OK("pqrepo list --json").Stdout, "[]\n")
	box.OK("arrowpq < in.arrow")
	holds(t, box, append(spared, "s/prices.parquet")...)
	finish()
	check.Must(t, live.Wait())
	holds(t, box, "s/prices.parquet")

	killed, _ = stalled(t, box)
	check.Must(t, killed.Process.Kill())
	_ = killed.Wait()
	step(t, box, "pg-update-pq s.prices", nil, "1 current")
	holds(t, box, "s/prices.parquet")
}

// vintages makes 1.arrow and on, each with as many rows as its number.
func vintages(box *rig.Sandbox, count int) {
	box.OK(fmt.Sprintf("for n in $(seq %d); do pgplan s.prices --limit $n | pgarrow > $n.arrow; done", count))
}

// heldVintages lists the row counts of all files, current and archived.
func heldVintages(t *testing.T, box *rig.Sandbox) (held []string) {
	for _, name := range box.Files(box.DataDir) {
		if !strings.Contains(name, "/.") {
			held = append(held, fmt.Sprint(len(duck.Rows(t, box.Data(name)))))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(held)))
}

func TestSimultaneousRunsLoseNoVintage(t *testing.T) {
	box := withPrices(t)
	vintages(box, 9)
	box.OK(`arrowpq < 1.arrow; arrowpq < 2.arrow
		for n in 3 4 5 6 7 8 9; do
			arrowpq < $n.arrow & runs+=($!)
			pqrepo restore s.prices_20250208T070000Z & runs+=($!)
			pqmeta set s.prices "Updated 2020-01-0$n" & runs+=($!)
		done
		for run in "${runs[@]}"; do wait "$run"; done
		pqrepo verify; pqrepo verify --archive`)
	check.Equal(t, fmt.Sprint(heldVintages(t, box), temporaries(box)), "[1 2 3 4 5 6 7 8 9] []")
}

func TestKillsLoseNoVintage(t *testing.T) {
	box := withPrices(t)
	vintages(box, 4)
	box.OK("arrowpq < 1.arrow; arrowpq < 2.arrow")
	steps := []string{"arrowpq < 3.arrow", "arrowpq < 4.arrow", "pqrepo restore s.prices_20250208T070000Z", "pqrepo archive s.prices", "pqmeta set s.prices 'Updated 2020-01-01'"}
	random, before := rand.New(rand.NewPCG(5, 6)), heldVintages(t, box)
	for range 60 {
		step := steps[random.IntN(len(steps))]
		wasCurrent := slices.Contains(box.Files(box.DataDir), "s/prices.parquet")
		cmd := box.Command("exec " + step)
		check.Must(t, cmd.Start())
		time.Sleep(time.Duration(random.IntN(25_000)) * time.Microsecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		after := heldVintages(t, box)
		if slices.ContainsFunc(before, func(vintage string) bool { return !slices.Contains(after, vintage) }) {
			t.Fatalf("a kill of %q left %v of %v", step, after, before)
		}
		if wasCurrent && !strings.HasPrefix(step, "pqrepo archive") && !slices.Contains(box.Files(box.DataDir), "s/prices.parquet") {
			t.Fatalf("a kill of %q left no current file", step)
		}
		before = after
	}
	box.OK("arrowpq < 1.arrow; pqrepo verify; pqrepo verify --archive")
	check.Equal(t, fmt.Sprint(temporaries(box)), "[]")
}
