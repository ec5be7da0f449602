package delta

import mathbits "math/bits"

// A miss is a zigzagged prediction error. It is written as the prefix code of
// a symbol, which gives its rough size, and then extra bits. Symbol 0 is no
// error, symbol 1 covers the next 2^shift misses, and each later one covers as
// many as all those from 1 up to it.
const (
	symbols   = 16
	maxPrefix = 9
	maxShift  = 34 // so that a prefix and its extra bits fit one Peek

	shapes = 16
	silent = 0 // the shape that takes no bits, and expresses only symbol 0

	// No prefix starts with six ones, so they can mark an unusual state.
	escapeBits    = 6
	escapePatched = 0b0_111111
	escapeRaw     = 0b1_111111
)

// prefixLengths has a digit for each symbol of each shape. The shapes span
// error distributions from Gaussian to very heavy-tailed, with and without a
// spike at zero.
var prefixLengths = [shapes]string{
	silent: "",
	"1234678899999999", "1334455668999999", "1344445566889999", "2223467799999999", "2333334668999999",
	"2343344455667899", "2444323599999999", "3332246699999999", "3333234668999999", "3343333455667899",
	"4443223599999999", "5333233566889999", "5343333345667899", "5443322499999999", "6554322346889999",
}

// A prefix is its bits, and above them their number.
type prefix uint32

func (p prefix) bits() uint64 { return uint64(uint16(p)) }
func (p prefix) length() uint { return uint(p >> 16) }

// prefixes is indexed by shape and symbol. lookup is indexed by shape and the
// next bits, and holds length*symbols + symbol, or 0 if no prefix matches.
var prefixes, lookup = canonicalCodes()

func canonicalCodes() (prefixes [shapes][symbols]prefix, lookup [shapes][1 << maxPrefix]uint8) {
	for shape, digits := range prefixLengths {
		next := uint16(0)
		for length := uint16(1); length <= maxPrefix; length++ {
			next *= 2
			for symbol, digit := range digits {
				if uint16(digit-'0') != length {
					continue
				}
				code := mathbits.Reverse16(next) >> (16 - length)
				next++
				prefixes[shape][symbol] = prefix(code) | prefix(length)<<16
				for ahead := code; ahead < 1<<maxPrefix; ahead += 1 << length {
					lookup[shape][ahead] = uint8(length)*symbols + uint8(symbol)
				}
			}
		}
	}
	return prefixes, lookup
}

// symbolOf has no branch, since none could be predicted.
func symbolOf(miss uint64, shift uint) uint {
	unlessZero := uint(int64(miss|-miss) >> 63)
	return (1 + bitLength((miss-1)>>(shift&63))) & unlessZero
}

func expresses(shape, symbol uint) bool {
	limit := uint(symbols)
	if shape == silent {
		limit = 1
	}
	return symbol < limit
}

func extraBits(symbol, shift uint) uint {
	extra := shift + max(symbol, 2) - 2
	if symbol == 0 {
		extra = 0
	}
	return extra
}

// missOf undoes symbolOf, given the extra bits at the bottom of ahead.
func missOf(symbol, extra uint, ahead uint64) uint64 {
	top := uint64(1) << (extra & 63)
	miss := ahead&(top-1) + uint64(min(symbol, 1))
	if symbol < 2 {
		top = 0
	}
	return miss + top
}
