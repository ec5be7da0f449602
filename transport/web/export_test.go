//go:build !js

package web

import "time"

// WithHeartbeat returns a Config whose timeouts for silence are scaled to beat.
func WithHeartbeat(beat time.Duration) Config { return Config{heartbeat: beat} }

// WithRateWindow returns a Config that allows in window what is meant for a second,
// so that a slow machine can still send too fast.
func WithRateWindow(window time.Duration) Config { return Config{rateWindow: window} }
