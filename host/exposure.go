package host

import (
	"errors"

	"github.com/foretick/foretick/transport"
)

// ErrExposed refuses to let strangers in by accident.
var ErrExposed = errors.New("listening beyond loopback would let anyone play: set Config.TicketKeys, " +
	"or choose that with Config.Open, SiteConfig.Open or host.Open(listener)")

// Open marks a listener on which anyone may play, from beyond loopback too. A Host
// that has ticket keys still asks for tickets.
func Open(l transport.Listener) transport.Listener { return openListener{l} }

type openListener struct{ transport.Listener }

func (openListener) isOpen() bool { return true }

func isOpen(l transport.Listener) bool {
	marked, ok := l.(interface{ isOpen() bool })
	return ok && marked.isOpen()
}

func isExposed(listenerOrConn any) bool {
	e, ok := listenerOrConn.(transport.Exposer)
	return ok && e.Exposed()
}

// private reports whether the host is for this machine alone.
func (h *Host) private() bool { return h.gate == nil && !h.cfg.Open }
