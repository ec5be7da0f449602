//go:build !js && !linux

package web

import "net"

func withRawCalls(conn net.Conn) net.Conn { return conn }
