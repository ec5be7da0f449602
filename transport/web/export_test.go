//go:build !js

package web

import "time"

// WithHeartbeat returns a Config whose timeouts for silence are scaled to beat.
func WithHeartbeat(beat time.Duration) Config { return Config{heartbeat: beat} }
