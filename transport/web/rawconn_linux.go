package web

import (
	"io"
	"net"
	"syscall"
	"unsafe"
)

// A rawConn is a TCP connection that does not announce its system calls to the
// scheduler. They never block, and on a server that is idle between packets
// each announcement wakes the runtime's monitor thread, which costs more than
// the call. It takes one reader and one writer at a time.
type rawConn struct {
	net.Conn
	read, write *rawCall
}

// withRawCalls returns conn as a rawConn, if it is plain TCP.
func withRawCalls(conn net.Conn) net.Conn {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return conn
	}
	socket, err := tcp.SyscallConn()
	if err != nil {
		return conn
	}
	return rawConn{conn, newRawCall(syscall.SYS_READ, socket.Read), newRawCall(syscall.SYS_WRITE, socket.Write)}
}

func (c rawConn) Read(p []byte) (int, error) {
	n, err := c.read.do(p)
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return n, err
}

func (c rawConn) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		var n int
		n, err = c.write.do(p[written:])
		written += n
	}
	return written, err
}

// A rawCall holds a call's buffer and results, so that it needs no new closure.
type rawCall struct {
	retry   func(attempt func(fd uintptr) bool) error // waits between attempts
	attempt func(fd uintptr) (done bool)
	buffer  []byte
	size    uintptr
	errno   syscall.Errno
}

func newRawCall(number uintptr, retry func(func(uintptr) bool) error) *rawCall {
	c := &rawCall{retry: retry}
	c.attempt = func(fd uintptr) bool {
		for c.errno = syscall.EINTR; c.errno == syscall.EINTR; {
			c.size, _, c.errno = syscall.RawSyscall(number, fd,
				uintptr(unsafe.Pointer(unsafe.SliceData(c.buffer))), uintptr(len(c.buffer)))
		}
		return c.errno != syscall.EAGAIN
	}
	return c
}

func (c *rawCall) do(buffer []byte) (int, error) {
	c.buffer = buffer
	if err := c.retry(c.attempt); err != nil {
		return 0, err
	}
	if c.errno != 0 {
		return 0, c.errno
	}
	return int(c.size), nil
}
