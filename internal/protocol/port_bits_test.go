package protocol

import "math/bits"

// A reader panics past its end, which fails the test.
type reader struct {
	data []byte
	at   int
}

func (r *reader) left() int { return 8*len(r.data) - r.at }

func (r *reader) u(width int) (v int64) {
	for i := range width {
		v |= int64(r.data[r.at/8]>>(r.at%8)&1) << i
		r.at++
	}
	return v
}

// peek yields zeros past the end.
func (r *reader) peek(width int) int64 {
	ahead := *r
	return ahead.u(min(width, r.left()))
}

func (r *reader) bit() bool { return r.u(1) == 1 }

func (r *reader) uint(k int) int64 {
	n := 0
	for !r.bit() {
		n++
	}
	a := r.u(n)
	return (1<<n+a-1)<<k + r.u(k)
}

func (r *reader) low(width int, near int64) int64 {
	size := int64(1) << width
	return near + (r.u(width)-near+size/2)&(size-1) - size/2
}

func (r *reader) bytes(n int64) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.u(8))
	}
	return data
}

type writer struct {
	data []byte
	at   int
}

func (w *writer) u(width int, v int64) {
	for i := range width {
		if w.at%8 == 0 {
			w.data = append(w.data, 0)
		}
		w.data[w.at/8] |= byte(v>>i&1) << (w.at % 8)
		w.at++
	}
}

func (w *writer) bit(set bool) bool {
	if set {
		w.u(1, 1)
	} else {
		w.u(1, 0)
	}
	return set
}

func (w *writer) uint(k int, v int64) {
	high := int64(uint64(v)>>k) + 1
	n := length(high) - 1
	w.u(n, 0)
	w.bit(true)
	w.u(n, high)
	w.u(k, v)
}

func (w *writer) int(k int, v int64) { w.uint(k, zig(v)) }

func (w *writer) bytes(data []byte) {
	for _, b := range data {
		w.u(8, int64(b))
	}
}

func length(v int64) int  { return bits.Len64(uint64(v)) }
func zig(v int64) int64   { return v<<1 ^ v>>63 }
func unzig(v int64) int64 { return int64(uint64(v)>>1) ^ -(v & 1) }
