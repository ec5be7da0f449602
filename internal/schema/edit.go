package schema

import (
	"slices"
	"sort"
	"unsafe"
)

// This file serves the steps that read and edit replicated entities.

// IsLossless reports whether Unpack gives back exactly what Pack was given.
func (l *Layout) IsLossless() bool {
	return len(l.hidden)+len(l.listed) == 0 && !slices.ContainsFunc(l.slots, func(s slot) bool { return s.form != whole || s.bounded })
}

// UnpackChanges sets those fields of the struct at p in which after differs from before.
// The others keep their values, which may be more precise than the words.
func (l *Layout) UnpackChanges(before, after []int64, p unsafe.Pointer) {
	for i := range l.slots {
		if s := &l.slots[i]; !s.equal(before, after) || s.unused(before) != s.unused(after) {
			s.unpack(after, p)
		}
	}
}

// CopyField copies the field that a word belongs to from one struct to another.
func (l *Layout) CopyField(word int, to, from unsafe.Pointer) {
	s := &l.slots[sort.Search(len(l.slots), func(i int) bool { return l.slots[i].word > word })-1]
	to, from = unsafe.Add(to, s.Offset), unsafe.Add(from, s.Offset)
	if s.form == text {
		*(*string)(to) = *(*string)(from)
	} else {
		s.Scalar.store(to, s.Scalar.load(from))
	}
}

// RoundedPosition returns the position of the struct at p as a client gets it.
func (l *Layout) RoundedPosition(p unsafe.Pointer) (at [3]float64) {
	for i, s := range l.axes {
		if s.form == rounded {
			at[i] = s.roundedValue(s.packRounded(s.Float(p)))
		} else {
			at[i] = s.Scalar.Float(s.packWhole(unsafe.Add(p, s.Offset)))
		}
		if s.Scalar == Float32 {
			at[i] = float64(float32(at[i]))
		}
	}
	return at
}
