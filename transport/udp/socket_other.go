//go:build !linux

package udp

var systemDriver driver = newNetSocket
