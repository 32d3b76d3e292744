//go:build slurm

package slurm

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/pqpipe/pqpipe/test/check"
	"github.com/pqpipe/pqpipe/test/rig"
)

// The node claims more than it has, so that all the tasks of an array run at once.
// NoInAddrAny and NoCtldInAddrAny make the daemons listen on the host name's address alone.
const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[2]d
SlurmdPort=%[3]d
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=%[1]s/munge.socket
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool
SlurmctldPidFile=%[1]s/slurmctld.pid
SlurmdPidFile=%[1]s/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 RealMemory=64000
PartitionName=main Nodes=localhost Default=YES
`

// startCluster runs MUNGE and a one-node Slurm until the test ends, and points the sandbox at them.
func startCluster(t *testing.T, box *rig.Sandbox) {
	if os.Geteuid() != 0 {
		t.Fatal("this test runs slurmd, which needs root")
	}
	dir, err := os.MkdirTemp("", "slurm-") // a socket's path must be short
	check.Must(t, err)
	t.Cleanup(func() { check.Must(t, os.RemoveAll(dir)) })
	check.Must(t, os.Chmod(dir, 0o755))
	box.Setenv("SLURM_CONF=" + box.WriteFile(dir+"/slurm.conf", fmt.Sprintf(slurmConf, dir, freePort(t), freePort(t))))
	box.OK(`cd "$1"; mkdir state spool; /usr/sbin/mungekey --keyfile=munge.key`, dir)

	daemon(t, box, dir, "/usr/sbin/munged", "--foreground", "--key-file="+dir+"/munge.key", "--socket="+dir+"/munge.socket",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	await(box, `test -S `+dir+`/munge.socket`)
	// In a namespace of their own, the host's name is localhost, whatever the machine calls itself.
	daemon(t, box, dir, "unshare", "--uts", "sh", "-c", "hostname localhost && exec /usr/sbin/slurmctld -D")
	daemon(t, box, dir, "unshare", "--uts", "sh", "-c", "hostname localhost && exec /usr/sbin/slurmd -D")
	await(box, `[ "$(sinfo --noheader --format=%t)" = idle ]`)
	t.Cleanup(func() {
		cancel := exec.Command("bash", "-c", "scancel --me; "+awaiting(queueIsEmpty))
		cancel.Env = box.Env()
		check.Must(t, cancel.Run())
	})
}

func daemon(t *testing.T, box *rig.Sandbox, dir string, args ...string) {
	log, err := os.CreateTemp(dir, "*.log")
	check.Must(t, err)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, box.Env(), log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	check.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_, _ = cmd.Wait(), log.Close()
		if t.Failed() {
			t.Logf("%s:\n%s", args, box.ReadFile(log.Name()))
		}
	})
}

const queueIsEmpty = `[ -z "$(squeue --noheader)" ]`

func awaiting(condition string) string {
	return `until ` + condition + `; do [ $SECONDS -lt 120 ] || exit 1; sleep 0.3; done`
}

func await(box *rig.Sandbox, condition string) { box.OK(awaiting(condition)) }

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.Must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
