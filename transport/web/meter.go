//go:build !js

package web

import "time"

// What one client may send in a second.
const (
	maxMessageRate = 4000
	maxByteRate    = 2 << 20
)

const errFlood = fault("sending too fast")

// A meter holds a client to the rate limits. A nil meter allows anything.
type meter struct {
	since           time.Duration
	messages, bytes int
}

func (m *meter) charge(messages, bytes int, now time.Duration) error {
	if m == nil {
		return nil
	}
	if now-m.since >= time.Second {
		*m = meter{since: now}
	}
	m.messages += messages
	m.bytes += bytes
	if m.messages > maxMessageRate || m.bytes > maxByteRate {
		return errFlood
	}
	return nil
}
