package replicate

import (
	"iter"
	"math/bits"
)

// A bitset is a set of small numbers.
type bitset []uint64

func (b bitset) has(i int32) bool { return int(i>>6) < len(b) && b[i>>6]>>(i&63)&1 != 0 }

func (b *bitset) add(i int32) {
	for int(i>>6) >= len(*b) {
		*b = append(*b, 0)
	}
	(*b)[i>>6] |= 1 << (i & 63)
}

func (b bitset) remove(i int32) { b[i>>6] &^= 1 << (i & 63) }

// setDifference sets b to the members of all that are not in without.
func (b *bitset) setDifference(all, without bitset) {
	*b = append((*b)[:0], all...)
	for i := range min(len(all), len(without)) {
		(*b)[i] &^= without[i]
	}
}

func (b bitset) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return n
}

// all yields the members in order. The loop may remove the one that it is given.
func (b bitset) all() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		for high, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(int32(high<<6 | bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// runs yields the members as ranges of consecutive numbers, from first up to end.
func (b bitset) runs() iter.Seq2[int32, int32] {
	return func(yield func(first, end int32) bool) {
		for high, word := range b {
			for word != 0 {
				filled := word + word&-word // the lowest run carries out of itself
				if !yield(int32(high<<6+bits.TrailingZeros64(word)), int32(high<<6+bits.TrailingZeros64(filled))) {
					return
				}
				word &= filled
			}
		}
	}
}

// prefetch loads the set into the CPU's cache, unless it is huge. That costs less than
// the cache misses of the many scattered tests that follow.
func (b bitset) prefetch() (sum uint64) {
	const lineWords, mostWords = 8, 2048
	for i := 0; i < len(b) && len(b) <= mostWords; i += lineWords {
		sum += b[i]
	}
	return sum
}

// flag returns 1 for true and 0 for false. The compiler needs no branch for it.
func flag(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}
