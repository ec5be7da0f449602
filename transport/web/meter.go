//go:build !js

package web

import "time"

// What one client may send in a second.
const (
	maxMessageRate = 4000
	maxByteRate    = 2 << 20
	// maxFramingRate is of WebSocket bytes outside any message. Empty frames cost far
	// more to read than their size.
	maxFramingRate = 64 << 10
)

const errFlood = fault("sending too fast")

// A meter holds a client to the rate limits. A nil meter allows anything.
type meter struct {
	window, since            time.Duration
	messages, bytes, framing int
}

// chargeStream counts a WebSocket's bytes, as framing until they turn out a message.
func (m *meter) chargeStream(bytes int, now time.Duration) error {
	m.framing += bytes
	return m.charge(0, bytes, now)
}

// chargeMessage counts a WebSocket message, whose bytes chargeStream has had.
func (m *meter) chargeMessage(size int, now time.Duration) error {
	if m != nil {
		m.framing -= size
	}
	return m.charge(1, 0, now)
}

func (m *meter) charge(messages, bytes int, now time.Duration) error {
	if m == nil {
		return nil
	}
	if now-m.since >= m.window {
		*m = meter{window: m.window, since: now}
	}
	m.messages += messages
	m.bytes += bytes
	if m.messages > maxMessageRate || m.bytes > maxByteRate || m.framing > maxFramingRate {
		return errFlood
	}
	return nil
}
