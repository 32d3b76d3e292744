package connect

import (
	"net"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestADeadLinkIsNoticedWithinTwoMinutes(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	dialer, _ := target{}.dialer()
	control := dialer.Control
	dialer.Control = func(network, _ string, raw syscall.RawConn) error {
		return control(network, "192.0.2.1:1", raw) // the options are those for another machine
	}
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	raw, _ := conn.(*net.TCPConn).SyscallConn()
	option := func(level, name int) (value int) {
		_ = raw.Control(func(socket uintptr) { value, _ = unix.GetsockoptInt(int(socket), level, name) })
		return value
	}
	silent := option(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE) + option(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL)*option(unix.IPPROTO_TCP, unix.TCP_KEEPCNT)
	unacknowledged := option(unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT) / 1000
	if option(unix.SOL_SOCKET, unix.SO_KEEPALIVE) != 1 || silent != 90 || unacknowledged != 90 {
		t.Errorf("a silent link lasts %d s, and an unacknowledged one %d s", silent, unacknowledged)
	}
}
