package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// A workspace is a temporary folder and the user who runs programs in it.
//
// A janitor process removes the folder when its input ends. This process and
// every program started in the workspace hold the other end of that pipe, so it
// ends when the last of them is gone, however they died.
type workspace struct {
	dir     string
	owner   *syscall.Credential // nil for the current user
	janitor *exec.Cmd
	inUse   *os.File
}

func newWorkspace() (*workspace, error) {
	owner, err := unprivilegedUser()
	if err != nil {
		return nil, err
	}
	released, inUse, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer released.Close()
	dir, err := os.MkdirTemp("", "pgtest-")
	if err != nil {
		return nil, errors.Join(err, inUse.Close())
	}
	w := &workspace{dir: dir, owner: owner, inUse: inUse}
	w.janitor = exec.Command("/bin/sh", "-c", `read -r _; rm -rf -- "$1"`, "pgtest-janitor", dir)
	w.janitor.Stdin = released
	w.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of Ctrl-C
	if err := errors.Join(w.janitor.Start(), w.own(dir)); err != nil {
		return nil, errors.Join(err, inUse.Close(), os.Remove(dir))
	}
	return w, nil
}

// unprivilegedUser stands in for root, whom PostgreSQL refuses.
func unprivilegedUser() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, fmt.Errorf("PostgreSQL does not run as root: %w", err)
	}
	uid, uidErr := strconv.Atoi(nobody.Uid)
	gid, gidErr := strconv.Atoi(nobody.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) own(path string) error {
	if w.owner == nil {
		return nil
	}
	return os.Chown(path, int(w.owner.Uid), int(w.owner.Gid))
}

func (w *workspace) writeFile(name, text string) error {
	if err := os.WriteFile(w.path(name), []byte(text), 0o600); err != nil {
		return err
	}
	return w.own(w.path(name))
}

func (w *workspace) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = w.dir
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.ExtraFiles = []*os.File{w.inUse}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: w.owner}
	return cmd
}

// remove returns when the programs in the workspace have ended and it is gone.
func (w *workspace) remove() error {
	return errors.Join(w.inUse.Close(), w.janitor.Wait())
}
