//go:build !js

package web

import (
	"errors"
	"sync"
	"time"
)

// handshakeInterval holds handshakes to 400 a second, past a burst.
const handshakeInterval = time.Second / 400

var errBusy = errors.New("too many clients are joining at once")

// A turnstile limits the rate of one kind of handshake.
type turnstile struct {
	burst int

	mu     sync.Mutex
	paidTo time.Duration // the time up to which the rate has been spent
}

// pass counts a handshake, or refuses it.
func (t *turnstile) pass(now time.Duration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.paidTo-now >= time.Duration(t.burst)*handshakeInterval {
		return errBusy
	}
	t.paidTo = max(t.paidTo, now) + handshakeInterval
	return nil
}
