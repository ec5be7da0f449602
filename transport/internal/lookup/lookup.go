// Package lookup finds the address that a native client sends datagrams to.
package lookup

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
)

// Host resolves a name or an IP address. It prefers IPv4, as the listeners do, so
// that both agree on "localhost". A zone comes back as a number, as sockets take it.
func Host(ctx context.Context, host string) (netip.Addr, error) {
	found, err := net.DefaultResolver.LookupIPAddr(ctx, host)
	if err != nil {
		return netip.Addr{}, err
	}
	best := found[max(0, slices.IndexFunc(found, func(a net.IPAddr) bool { return a.IP.To4() != nil }))]
	ip, _ := netip.AddrFromSlice(best.IP)
	zone := best.Zone
	if _, err := strconv.Atoi(zone); zone != "" && err != nil {
		link, err := net.InterfaceByName(zone)
		if err != nil {
			return netip.Addr{}, fmt.Errorf("zone %q: %w", zone, err)
		}
		zone = strconv.Itoa(link.Index)
	}
	return ip.Unmap().WithZone(zone), nil
}
