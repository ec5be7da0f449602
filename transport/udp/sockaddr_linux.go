package udp

import (
	"encoding/binary"
	"net/netip"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Both families keep the family and the port in the same place, and the IPv6
// struct is the larger, so it serves as storage for either.

func asInet4(name *unix.RawSockaddrInet6) *unix.RawSockaddrInet4 {
	return (*unix.RawSockaddrInet4)(unsafe.Pointer(name))
}

func portBytes(name *unix.RawSockaddrInet6) []byte {
	return (*[2]byte)(unsafe.Pointer(&name.Port))[:]
}

func decodeSockaddr(name *unix.RawSockaddrInet6) netip.AddrPort {
	port := binary.BigEndian.Uint16(portBytes(name))
	if name.Family == unix.AF_INET {
		return netip.AddrPortFrom(netip.AddrFrom4(asInet4(name).Addr), port)
	}
	ip := netip.AddrFrom16(name.Addr).Unmap()
	if name.Scope_id != 0 {
		ip = ip.WithZone(strconv.Itoa(int(name.Scope_id)))
	}
	return netip.AddrPortFrom(ip, port)
}

// encodeSockaddr fills name for a socket of either family and returns its size.
func encodeSockaddr(name *unix.RawSockaddrInet6, addr netip.AddrPort, ipv6 bool) uint32 {
	ip := addr.Addr()
	*name = unix.RawSockaddrInet6{Family: unix.AF_INET6}
	binary.BigEndian.PutUint16(portBytes(name), addr.Port())
	if !ipv6 && ip.Is4() {
		name.Family, asInet4(name).Addr = unix.AF_INET, ip.As4()
		return unix.SizeofSockaddrInet4
	}
	name.Addr = ip.As16()
	if zone := ip.Zone(); zone != "" {
		index, _ := strconv.Atoi(zone) // numbered by decodeSockaddr or resolve
		name.Scope_id = uint32(index)
	}
	return unix.SizeofSockaddrInet6
}
