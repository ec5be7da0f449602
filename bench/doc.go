// Package bench measures what foretick costs, through its public API, with the
// same work and checks as the Colyseus driver in bench/peers.
package bench

import "math"

// round keeps the given number of decimals.
func round(v float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(v*scale) / scale
}
