package udp

import (
	"errors"
	"net"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var systemDriver driver = newBatchSocket

// mmsghdr is the kernel's struct of that name.
type mmsghdr struct {
	unix.Msghdr
	length uint32
}

// A slot is what one mmsghdr points to.
type slot struct {
	name    unix.RawSockaddrInet6
	vector  unix.Iovec
	control struct {
		unix.Cmsghdr
		stamp unix.Timespec
	}
}

// A batch is the argument of one recvmmsg or sendmmsg.
type batch struct {
	headers []mmsghdr
	slots   []slot
}

func newBatch(size int) batch {
	b := batch{make([]mmsghdr, size), make([]slot, size)}
	for i := range size {
		b.headers[i].Name = (*byte)(unsafe.Pointer(&b.slots[i].name))
		b.headers[i].Iov = &b.slots[i].vector
		b.headers[i].SetIovlen(1)
	}
	return b
}

func (b batch) setData(i int, data []byte) {
	b.slots[i].vector.Base = unsafe.SliceData(data)
	b.slots[i].vector.SetLen(len(data))
}

// call makes a raw system call, since it cannot block, and telling the
// scheduler of it would wake other threads.
func (b batch) call(trap uintptr, fd, count int) (int, unix.Errno) {
	for {
		n, _, errno := unix.RawSyscall6(trap, uintptr(fd),
			uintptr(unsafe.Pointer(&b.headers[0])), uintptr(count), unix.MSG_DONTWAIT, 0, 0)
		if errno == 0 {
			return int(n), 0
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// A batchSocket is unknown to Go's poller, so arrivals wake nothing. The
// kernel notes when each one came.
type batchSocket struct {
	fd      int
	ipv6    bool
	granted int // bytes of receive buffer
	in, out batch
	buffers [][readSize]byte
	results []datagram
	emptyAt instant // when nothing last waited
}

func newBatchSocket(conn *net.UDPConn, size socketSize) (socket, error) {
	s := &batchSocket{
		ipv6:    localAddr(conn).Addr().Is6(),
		in:      newBatch(size.batch),
		out:     newBatch(size.batch),
		buffers: make([][readSize]byte, size.batch),
		results: make([]datagram, size.batch),
		emptyAt: now(),
	}
	var err error
	if s.fd, err = detach(conn); err != nil {
		return nil, err
	}
	if err := s.configure(size.buffer); err != nil {
		return nil, errors.Join(os.NewSyscallError("setsockopt", err), s.close())
	}
	for i := range size.batch {
		s.in.setData(i, s.buffers[i][:])
		s.in.headers[i].Control = (*byte)(unsafe.Pointer(&s.in.slots[i].control))
		s.rearm(i)
	}
	return s, nil
}

// detach returns a copy of conn's descriptor and closes conn, which takes the
// socket out of the poller.
func detach(conn *net.UDPConn) (fd int, err error) {
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(original uintptr) {
		fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0)
	})
	return fd, errors.Join(controlErr, os.NewSyscallError("fcntl", err))
}

func (s *batchSocket) configure(buffer int) (err error) {
	set := func(option, value int) error { return unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, option, value) }
	err = errors.Join(set(unix.SO_RCVBUF, buffer), set(unix.SO_SNDBUF, buffer), set(unix.SO_TIMESTAMPNS, 1))
	if err == nil {
		s.granted, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
	}
	return err
}

// rearm restores the lengths that the kernel overwrites.
func (s *batchSocket) rearm(i int) {
	s.in.headers[i].Namelen = unix.SizeofSockaddrInet6
	s.in.headers[i].SetControllen(int(unsafe.Sizeof(s.in.slots[i].control)))
}

func (s *batchSocket) read() []datagram {
	n, _ := s.in.call(unix.SYS_RECVMMSG, s.fd, len(s.results))
	wall := time.Now()
	present := wall.Sub(origin)
	for i := range n {
		header, slot := &s.in.headers[i], &s.in.slots[i]
		at := present
		if header.Controllen > 0 {
			// The stamp is of the wall clock, which may have been set since.
			age := time.Duration(wall.UnixNano() - slot.control.stamp.Nano())
			at = max(s.emptyAt, present-max(age, 0))
		}
		s.results[i] = datagram{s.buffers[i][:header.length], decodeSockaddr(&slot.name), at}
		s.rearm(i)
	}
	if n == 0 {
		s.emptyAt = present
	}
	return s.results[:n]
}

func (s *batchSocket) write(datagrams []datagram) (done int) {
	for done < len(datagrams) {
		count := min(len(datagrams)-done, len(s.out.headers))
		for i, d := range datagrams[done : done+count] {
			s.out.setData(i, d.data)
			s.out.headers[i].Namelen = encodeSockaddr(&s.out.slots[i].name, d.addr, s.ipv6)
		}
		n, errno := s.out.call(unix.SYS_SENDMMSG, s.fd, count)
		if errno == unix.EAGAIN {
			break
		}
		done += max(n, 1) // any other error is about the first datagram alone
	}
	return done
}

func (s *batchSocket) capacity() int { return s.granted / bufferCost }

func (s *batchSocket) close() error { return os.NewSyscallError("close", unix.Close(s.fd)) }
