package pgcopy

import (
	"crypto/tls"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// blockSize fits in a core's own cache along with the batch's current rows.
	blockSize = 256 << 10
	// maxMessage is the server's own limit on a row.
	maxMessage = 1<<30 + 1<<10

	// PostgreSQL writes 8 KiB at a time, and waking the reader for each write
	// costs both sides more than the bytes do. So once rows flow, the socket is
	// told to gather a block, for at most gatherTime.
	gatherAfter = 3 << 20
	gatherTime  = 3 * time.Millisecond
)

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// input splits what a connection sends into protocol messages.
type input struct {
	conn       net.Conn
	socket     net.Conn // beneath TLS
	block      *[blockSize]byte
	buffer     []byte
	start, end int
	flowing    int // bytes since the server was last idle
	gathering  bool
}

func newInput(conn net.Conn) *input {
	in := &input{conn: conn, socket: conn, block: blocks.Get().(*[blockSize]byte)}
	if secure, ok := conn.(*tls.Conn); ok {
		in.socket = secure.NetConn()
	}
	in.buffer = in.block[:]
	return in
}

// release hands the connection back as it was. Whatever is still buffered came
// after the server's last answer, and can only be a notice.
func (in *input) release() {
	in.stopGathering()
	blocks.Put(in.block)
}

// message returns a body that is valid until the next call.
func (in *input) message() (kind byte, body []byte, err error) {
	const header = 5
	for {
		need := header
		if data := in.buffer[in.start:in.end]; len(data) >= header {
			need = 1 + int(binary.BigEndian.Uint32(data[1:]))
			if need < header || need > maxMessage {
				return 0, nil, errors.New("the server sent a malformed message")
			}
			if need <= len(data) {
				in.start += need
				return data[0], data[header:need], nil
			}
		}
		if err := in.fill(need); err != nil {
			return 0, nil, err
		}
	}
}

// fill reads more, with room for a message of size need.
func (in *input) fill(need int) error {
	if partial := in.buffer[in.start:in.end]; need > len(in.buffer) {
		in.buffer = make([]byte, need+min(need/4, 16<<20))
		in.start, in.end = 0, copy(in.buffer, partial)
	} else if in.start > 0 {
		in.start, in.end = 0, copy(in.buffer, partial)
	}
	if in.flowing >= gatherAfter && !in.gathering {
		if in.gathering = setLowWater(in.socket, blockSize/2); !in.gathering {
			in.flowing = 0
		}
	}
	for patience := 2; ; {
		if in.gathering {
			_ = in.conn.SetReadDeadline(time.Now().Add(gatherTime)) // a closed connection fails the read
		}
		n, err := in.conn.Read(in.buffer[in.end:])
		in.end, in.flowing = in.end+n, in.flowing+n
		switch {
		case n > 0:
			return nil
		case !in.gathering || !errors.Is(err, os.ErrDeadlineExceeded):
			return err
		}
		if patience--; patience == 0 { // the second try took what there was: nothing
			in.stopGathering()
		}
	}
}

func (in *input) stopGathering() {
	if in.gathering {
		setLowWater(in.socket, 1)
		_ = in.conn.SetReadDeadline(time.Time{})
	}
	in.gathering, in.flowing = false, 0
}
