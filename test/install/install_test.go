// Package install tests what a user gets from `make install` and `make dist`.
// $PQPIPE_BASH names the bash that runs the scripts and the completions, such as 3.2.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pqpipe/pqpipe/test/project"
	"github.com/pqpipe/pqpipe/test/rig"
	"github.com/pqpipe/pqpipe/test/wrdstest"
)

func TestMain(m *testing.M) { rig.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// checkout returns a path in the checkout.
func checkout(t *testing.T, name string) string {
	root, err := project.Root()
	must(t, err)
	return filepath.Join(root, name)
}

// systemPath returns a PATH that has the chosen bash and the system's tools, and no pqpipe.
func systemPath(t *testing.T) string {
	name := os.Getenv("PQPIPE_BASH")
	if name == "" {
		name = "bash"
	}
	bash, err := exec.LookPath(name)
	must(t, err)
	folder := t.TempDir()
	must(t, os.Symlink(bash, filepath.Join(folder, "bash")))
	return folder + ":/usr/bin:/bin"
}

// programs returns the names in cmd/ or scripts/.
func programs(t *testing.T, folder string) []string {
	entries, err := os.ReadDir(checkout(t, folder))
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// checkLayout holds the files under prefix against the source. suffix ends the names of stages.
func checkLayout(t *testing.T, box *rig.Sandbox, prefix, suffix string) {
	t.Helper()
	var bin []string
	for _, name := range programs(t, "cmd") {
		bin = append(bin, name+suffix)
	}
	bin = slices.Sorted(slices.Values(append(bin, programs(t, "scripts")...)))
	equal(t, strings.Join(box.Files(prefix+"/bin"), " "), strings.Join(bin, " "))
	equal(t, box.OK(`find "$1/bin" -type f ! -perm 755; find "$1" ! -perm -044`, prefix).Stdout, "")
	share := box.Files(prefix + "/share")
	wanted := []string{"man/man7/pqpipe.7", "doc/pqpipe/LICENSE", "doc/pqpipe/docs/install.md", "doc/pqpipe/examples/slurm/submit"}
	for _, name := range slices.Concat(programs(t, "cmd"), programs(t, "scripts")) {
		wanted = append(wanted, "man/man1/"+name+".1", "bash-completion/completions/"+name, "zsh/site-functions/_"+name)
	}
	for _, name := range wanted {
		// Debian has its own folder for zsh's completions.
		if !slices.Contains(share, name) && !slices.Contains(share, strings.Replace(name, "site-functions", "vendor-completions", 1)) {
			t.Errorf("%s/share lacks %s", prefix, name)
		}
	}
}

// checkMainJob runs wrds-update-pq from an installation in each way that users reach it.
func checkMainJob(t *testing.T, prefix string) {
	box := rig.Offline(t)
	wrdstest.New(t).SignIn(box)
	box.Setenv("PATH="+systemPath(t), "BIN="+prefix+"/bin")
	box.WriteFile("my tables.txt", "crsp.dsi\ncrsp.dsf --type permno=int32 \\\n  --drop '^cfac'\n")
	box.OK(`mkdir 'my links' more; ln -s "$BIN/wrds-update-pq" more/first; ln -s ../more/first 'my links/update'; ln -s "$BIN" folder`)
	for _, way := range []string{
		`PATH=$BIN:$PATH wrds-update-pq`,
		`"$BIN/wrds-update-pq"`,
		`'my links/update'`,
		`PATH="$PWD/my links:$PATH" update`,
		`folder/wrds-update-pq`,
		`cd "$BIN"; bash wrds-update-pq`,
	} {
		box.OK(`rm -rf "$DATA_DIR/crsp"`)
		job := way + ` --list "$1"`
		equal(t, box.OK(job, box.Path("my tables.txt")).Stdout, box.Data("crsp/dsi.parquet")+"\n"+box.Data("crsp/dsf.parquet")+"\n")
		equal(t, box.OK(job, box.Path("my tables.txt")).Stdout, "")
	}
	equal(t, box.OK(`"$BIN/pqrepo" verify; "$BIN/pqrepo" list | awk 'NR > 1 { print $1, $2 }' | tr -d ,`).Stdout, "crsp.dsf 1000\ncrsp.dsi 20\n")
	// man finds the pages beside the programs, without MANPATH.
	if page := box.OK(`PATH=$BIN:$PATH man wrds-update-pq`).Stdout; !strings.Contains(page, "--dry-run") {
		t.Errorf("man prints:\n%s", page)
	}
}

// TestInstallFromAClone clones a commit of the working tree, so that it tests what is there now.
func TestInstallFromAClone(t *testing.T) {
	box := rig.Offline(t)
	goSettings, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOENV", "GOPROXY", "GOFLAGS").Output()
	must(t, err)
	for i, name := range []string{"GOCACHE", "GOMODCACHE", "GOENV", "GOPROXY", "GOFLAGS"} {
		box.Setenv(name + "=" + strings.Split(string(goSettings), "\n")[i])
	}
	box.Setenv("PATH=" + strings.TrimSuffix(systemPath(t), "/usr/bin:/bin") + os.Getenv("PATH"))
	box.OK(`git init -q --bare origin.git
		origin() { git --git-dir=origin.git --work-tree="$root" -c user.name=test -c user.email=test@example.org "$@"; }
		root=$1; origin add -A; origin commit -qm test; origin tag v1.2.3
		git clone -q "file://$PWD/origin.git" 'my clone'`, checkout(t, ""))

	prefix := box.Home + "/Dropbox (O'Neil)/my tools"
	box.WriteFile(prefix+"/bin/pgplan", "an older release")
	installed := box.OK(`umask 077; make -C 'my clone' install PREFIX="~/Dropbox (O'Neil)/my tools/"`)
	if !strings.Contains(installed.Stderr, "export PATH=") {
		t.Errorf("no hint about PATH:\n%s", installed.Stderr)
	}

	// -o skips the build, which is done.
	const again = `make -C 'my clone' -o build -o manual `
	box.WriteFile("stage area/opt/bin/other", "not ours")
	box.OK(again + `install DESTDIR="$PWD/stage area" PREFIX=/opt`)
	equal(t, box.OK(`diff -r "$1" 'stage area/opt' || true`, prefix).Stdout, "Only in stage area/opt/bin: other\n")
	box.OK(again + `install`)
	equal(t, box.OK(`~/.local/bin/db-to-pq --version`).Stdout, "db-to-pq v1.2.3\n")
	box.Fails(2, again+`install PREFIX=here`, "absolute path")
	box.Fails(2, again+`uninstall PREFIX="$PWD/my clone"`, "the checkout itself")
	box.Fails(2, again+`install PREFIX="$PWD/stage area/opt/bin/other"`, "cannot write in", "hint:")
	box.OK(`make -C 'my clone' clean; make -C 'my clone' uninstall; make -C 'my clone' uninstall DESTDIR="$PWD/stage area" PREFIX=/opt`)
	equal(t, strings.Join(slices.Concat(box.Files(box.Home+"/.local"), box.Files("stage area")), " "), "opt/bin/other")

	box.OK(`rm -rf 'my clone' origin.git`)
	checkLayout(t, box, prefix, "")
	checkMainJob(t, prefix)
}
