package wrdstest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/pqpipe/pqpipe/test/pgtest"
	"github.com/pqpipe/pqpipe/test/rig"
)

// Duo's question, and the answer that passes.
const (
	DuoPrompt = "Passcode or option (1-1): "
	DuoAnswer = "1"
)

// Cloud stands in for WRDS Cloud: SSH with a key, then a keyboard-interactive
// step, and one command, qsas.
type Cloud struct {
	mutex    sync.Mutex
	duoAsks  bool
	modified map[string]string // by LIBRARY.TABLE
	dials    int
	programs []string
}

// NewCloud starts a server, and points a sandbox's ssh at it.
func NewCloud(t testing.TB, box *rig.Sandbox) *Cloud {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(pgtest.Host, "0"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	hostKey, _ := newKey(t)
	userKey, userPEM := newKey(t)
	c := &Cloud{modified: map[string]string{}}
	config := &ssh.ServerConfig{PublicKeyCallback: func(conn ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if conn.User() != ID || !bytes.Equal(key.Marshal(), userKey.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, &ssh.PartialSuccessError{Next: ssh.ServerAuthCallbacks{KeyboardInteractiveCallback: c.duo}}
	}}
	config.AddHostKey(hostKey)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go c.serve(conn, config)
		}
	}()
	configureClient(t, box, listener.Addr().String(), hostKey.PublicKey(), userPEM)
	return c
}

func newKey(t testing.TB) (ssh.Signer, []byte) {
	t.Helper()
	_, private, keyErr := ed25519.GenerateKey(nil)
	signer, signerErr := ssh.NewSignerFromKey(private)
	block, blockErr := ssh.MarshalPrivateKey(private, "")
	if err := errors.Join(keyErr, signerErr, blockErr); err != nil {
		t.Fatal(err)
	}
	return signer, pem.EncodeToMemory(block)
}

// configureClient fills the sandbox's ~/.ssh. OpenSSH finds that folder by the
// user's account and not by HOME, so a wrapper on PATH passes it to the system's ssh.
func configureClient(t testing.TB, box *rig.Sandbox, address string, hostKey ssh.PublicKey, userKey []byte) {
	t.Helper()
	system, err := exec.LookPath("ssh")
	if err != nil {
		t.Fatalf("the SAS tests need the OpenSSH client: %v", err)
	}
	write := func(name, text string) string { return box.WriteFile(filepath.Join(box.Home, ".ssh", name), text) }
	write("config", fmt.Sprintf("IdentityFile %q\nUserKnownHostsFile %q\nGlobalKnownHostsFile %s\nIdentitiesOnly yes\nIdentityAgent none\nUpdateHostKeys no\n",
		write("id_ed25519", string(userKey)), write("known_hosts", knownhosts.Line([]string{address}, hostKey)+"\n"), os.DevNull))
	wrapper := write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %q -F \"$HOME/.ssh/config\" \"$@\"\n", system))
	if err := os.Chmod(wrapper, 0o700); err != nil {
		t.Fatal(err)
	}
	box.Setenv("WRDS_SSH_HOST="+address, "PATH="+filepath.Dir(wrapper)+string(os.PathListSeparator)+box.OK(`printf %s "$PATH"`).Stdout)
}

// MakeDuoAsk makes Duo ask DuoPrompt. Until then it asks nothing, as for a
// machine that it remembers.
func (c *Cloud) MakeDuoAsk() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.duoAsks = true
}

// Dials counts the SSH connections so far.
func (c *Cloud) Dials() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.dials
}

// Programs lists the SAS programs that were sent.
func (c *Cloud) Programs() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.programs)
}

func (c *Cloud) duo(_ ssh.ConnMetadata, challenge ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
	c.mutex.Lock()
	asks := c.duoAsks
	c.mutex.Unlock()
	if !asks {
		_, err := challenge("", "", nil, nil)
		return nil, err
	}
	answers, err := challenge("", "Duo two-factor login for "+ID, []string{DuoPrompt}, []bool{true})
	if err == nil && answers[0] != DuoAnswer {
		err = errors.New("denied")
	}
	return nil, err
}

func (c *Cloud) serve(socket net.Conn, config *ssh.ServerConfig) {
	defer socket.Close()
	c.mutex.Lock()
	c.dials++
	c.mutex.Unlock()
	_, channels, requests, err := ssh.NewServerConn(socket, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for opening := range channels {
		if channel, requests, err := opening.Accept(); err == nil {
			c.session(channel, requests)
		}
	}
}

// session ignores write errors, which the client reports.
func (c *Cloud) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	defer channel.Close()
	for request := range requests {
		var call struct{ Command string }
		isQsas := request.Type == "exec" && ssh.Unmarshal(request.Payload, &call) == nil && call.Command == "qsas -stdio -noterminal"
		_ = request.Reply(isQsas, nil)
		if isQsas {
			program, _ := io.ReadAll(channel)
			status := c.qsas(string(program), channel, channel.Stderr())
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{status}))
			return
		}
	}
}
