package delta

import (
	mathbits "math/bits"

	"github.com/foretick/foretick/internal/bits"
)

// rawBits returns the size of a state in the raw form, escape included.
func rawBits(fields []Field, now []int64) int {
	total := uint(escapeBits + 1)
	for i, f := range fields {
		if f.Modulus != 0 {
			total += indexBits(f.Modulus)
		} else {
			total += longBits(bits.Zigzag(now[i]))
		}
	}
	return int(total)
}

func writeRaw(w *bits.Writer, fields []Field, now []int64, spent bitCounts) {
	w.Write(escapeRaw, escapeBits+1)
	for i, f := range fields {
		start := w.Len()
		if f.Modulus != 0 {
			w.Write(uint64(now[i]), indexBits(f.Modulus))
		} else {
			writeLong(w, bits.Zigzag(now[i]))
		}
		spent.add(i, w.Len()-start)
	}
}

func readRaw(r *bits.Reader, fields []Field, now []int64) {
	for i, f := range fields {
		if f.Modulus == 0 {
			now[i] = bits.Unzigzag(readLong(r))
		} else {
			now[i] = int64(r.Read(indexBits(f.Modulus)))
		}
	}
}

// writeLong writes the length of v, then its bits below the top one.
func writeLong(w *bits.Writer, v uint64) {
	n := bitLength(v)
	w.Uint(uint64(n), 2)
	if n > 1 {
		w.Write(v&^(1<<(n-1)), n-1)
	}
}

func readLong(r *bits.Reader) uint64 {
	n := uint(r.Count(2, 64))
	if n == 0 {
		return 0
	}
	return 1<<(n-1) | r.Read(n-1)
}

// longBits returns the number of bits that writeLong takes.
func longBits(v uint64) uint {
	n := bitLength(v)
	return 2*bitLength(uint64(n/4+1)) + max(n, 1)
}

func bitLength(v uint64) uint { return uint(mathbits.Len64(v)) }

// indexBits returns the number of bits that hold any number under count.
func indexBits[T int | int64](count T) uint { return bitLength(uint64(count - 1)) }
