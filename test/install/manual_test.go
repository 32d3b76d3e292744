package install

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/pqpipe/pqpipe/test/rig"
)

func withManual(t *testing.T) *rig.Sandbox {
	box := rig.Offline(t)
	generate := exec.Command("go", "run", "-trimpath", "./packaging/manual", box.Home+"/share")
	generate.Dir, generate.Env = checkout(t, ""), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := generate.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return box
}

var (
	longFlag   = regexp.MustCompile(`--[a-z][a-z-]*`)
	subcommand = regexp.MustCompile(`(?m)^  ([a-z]+)\b.*\[flags\]$`)
)

func TestManPagesSayWhatHelpSays(t *testing.T) {
	box := withManual(t)
	box.Setenv("MANPATH="+box.Home+"/share/man", "MANWIDTH=400")
	overview := box.OK("man pqpipe").Stdout
	for _, name := range slices.Concat(programs(t, "cmd"), programs(t, "scripts")) {
		page, help := box.OK(`man "$1"`, name), box.OK(name+" --help").Stdout
		equal(t, page.Stderr, "")
		_, example, _ := strings.Cut(help, ":\n\n")
		example, _, _ = strings.Cut(example, "\n")
		wanted := []string{strings.TrimSpace(example)}
		_, commands, _ := strings.Cut(help, "\nCommands:\n")
		for _, command := range subcommand.FindAllStringSubmatch(commands, -1) {
			help += box.OK(name + " " + command[1] + " --help").Stdout
			wanted = append(wanted, "\n   "+command[1]+"\n")
		}
		for _, text := range append(wanted, longFlag.FindAllString(help, -1)...) {
			if !strings.Contains(page.Stdout, text) {
				t.Errorf("man %s lacks %q", name, text)
			}
		}
		if !strings.Contains(overview, " "+name+"(1)") {
			t.Errorf("man pqpipe lacks %s", name)
		}
	}
}

// completions are what is typed before a Tab, and what the Tab adds.
var completions = [][2]string{
	{"wrds-update-pq crsp.dsi --dry", "-run"},
	{"db-to-pq --wire b", "inary"},
	{"db-to-pq --numeric=f", "loat64"},
	{"db-to-pq --where 'a > b' --bad-values n", "ull"},
	{"db-to-pq --list ta", "bles.txt"},
	{"db-to-pq --list=ta", "bles.txt"},
	{"db-to-pq -o my", `\ file.parquet`},
	{"db-to-pq --data-dir fo", "lder"},
	{"sql-to-pq my", `\ file.parquet`},
	{"sql-to-pq --sq", ""}, // hidden
	{"db-to-pq -- --wi", ""},
	{"pqrepo rest", "ore"},
	{"pqrepo --data-dir list -q pru", "ne"},
	{"pqrepo --data-dir=list prune --ke", "ep"},
	{"pqrepo list --ke", ""},
	{"pqrepo list --data-dir fo", "lder"},
	{"pqmeta show my", `\ file.parquet`},
	{"arrowpg --app", "end"}, // of the default subcommand
	{"arrowpg stale --app", ""},
	{"wrdsauth save --pass", "word-stdin"},
}

// TestCompletions types into real shells on a terminal. After each Tab it turns
// the line into the input of a command that prints it.
func TestCompletions(t *testing.T) {
	for shell, setUp := range map[string]string{
		"bash --norc": `for file in ~/share/bash-completion/completions/*; do . "$file"; done`,
		"zsh -f":      `bindkey -e; fpath=(~/share/zsh/site-functions $fpath); autoload compinit; compinit -u -D`,
	} {
		t.Run(shell, func(t *testing.T) {
			box := withManual(t)
			for _, name := range []string{"tables.txt", "my file.parquet", "folder/inside"} {
				box.WriteFile(name, "")
			}
			zsh, err := exec.LookPath("zsh")
			must(t, err)
			box.Setenv("PATH="+systemPath(t)+":"+strings.TrimSuffix(zsh, "/zsh"), "TERM=vt100")
			cmd := box.Command("exec " + shell)
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 100, Cols: 200})
			must(t, err)
			defer terminal.Close()
			screen := bufio.NewReader(terminal)
			// enter waits for the | that the command prints, and then for the prompt, an @.
			enter := func(keys string) string {
				_, err := io.WriteString(terminal, keys+"\n")
				must(t, err)
				shown, err := screen.ReadString('|')
				must(t, err)
				_, err = screen.ReadString('@')
				must(t, err)
				return shown
			}
			enter(setUp + `; PS1=@; printf '\174'`)
			for _, c := range completions {
				const toStart, toEnd, newline = "\x01", "\x05", "\x16\n"
				shown := enter(c[0] + "\t" + toStart + `cat >~/line <<'END'; printf '\174'` + newline + toEnd + newline + "END")
				if got := strings.TrimRight(box.ReadFile(box.Home+"/line"), " =/\n"); got != c[0]+c[1] || strings.Contains(shown, ": ") {
					t.Errorf("%q became %q, want %q; the terminal shows %q", c[0], got, c[0]+c[1], shown)
				}
			}
			_, err = io.WriteString(terminal, "exit\n")
			must(t, err)
			must(t, cmd.Wait())
		})
	}
}
