package host

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Signals returns a context for [Host.Run] that also ends on SIGTERM, which thus
// drains the host. Ctrl-C, or a second signal, calls [Host.Stop]; the one after
// that kills the process as usual. Call release once Run has returned.
func (h *Host) Signals(parent context.Context) (ctx context.Context, release func()) {
	ctx, drain := context.WithCancel(parent)
	signals, released := make(chan os.Signal, 2), make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer drain()
		defer signal.Stop(signals)
		for first := true; ; first = false {
			select {
			case <-released:
				return
			case s := <-signals:
				if !first || s == os.Interrupt {
					h.Stop()
					return
				}
				drain()
			}
		}
	}()
	return ctx, func() { close(released) }
}
