package schema

import (
	"math"
	"slices"
	"strconv"
	"unsafe"
)

// FirstDifference returns the index of the first field in which a and b differ by more
// than its tolerance, or -1. A field tagged server is returned only if no other differs.
func (l *Layout) FirstDifference(a, b []int64) int { return l.firstDifference(a, b, true) }

// FirstChange is FirstDifference with no tolerance.
func (l *Layout) FirstChange(a, b []int64) int { return l.firstDifference(a, b, false) }

func (l *Layout) firstDifference(a, b []int64, tolerant bool) int {
	byServer := -1
	for i := range l.slots {
		switch s := &l.slots[i]; {
		case s.equal(a, b):
		case tolerant && s.tolerance != 0 && math.Abs(s.towards(s.float(a), s.float(b))) <= s.tolerance:
		case !s.byServer:
			return i
		case byServer < 0:
			byServer = i
		}
	}
	return byServer
}

func (s *slot) equal(a, b []int64) bool {
	return slices.Equal(a[s.word:s.word+s.Words()], b[s.word:s.word+s.Words()])
}

// IsByServer reports whether the field with the given index is tagged server.
func (l *Layout) IsByServer(field int) bool { return l.slots[field].byServer }

// FieldName returns the name of the field with the given index.
func (l *Layout) FieldName(field int) string { return l.slots[field].Name }

// Describe returns the value of the field with the given index.
func (l *Layout) Describe(field int, words []int64) string {
	s := &l.slots[field]
	switch {
	case l.IsCutText(field, words):
		return strconv.Quote(s.text(words)) + " and more, over its maxlen of " + strconv.Itoa(s.MaxLen)
	case s.form == text:
		return strconv.Quote(s.text(words))
	case s.Scalar.IsFloat():
		return s.Scalar.describe(s.Scalar.exactWord(s.float(words)))
	}
	return s.Scalar.describe(words[s.word])
}

// Distance returns how far apart a and b are drawn: by the fields tagged
// position or, with none, by all floats but angles, quaternions and velocities.
func (l *Layout) Distance(a, b []int64) float64 {
	var square float64
	for i := range l.slots {
		s := &l.slots[i]
		counts := slices.Contains(l.axes, s) ||
			len(l.axes) == 0 && s.blends && s.turn == 0 && !s.isVelocity && !s.tag.has("quat")
		if counts {
			d := finite(s.float(a) - s.float(b))
			square += d * d
		}
	}
	return math.Sqrt(square)
}

// AddOffset adds to offset, which has a place for each word, what must be added
// to the state to for it to look like the state from.
func (l *Layout) AddOffset(offset []float64, from, to []int64) {
	sign, signed := 1.0, 0 // the sign of the present quaternion, and the slot after it
	for i := range l.slots {
		s := &l.slots[i]
		if s.startsQuat {
			var dot float64
			for _, part := range l.slots[i : i+4] {
				dot += part.float(from) * part.float(to)
			}
			sign, signed = math.Copysign(1, dot), i+4
		}
		if i >= signed {
			sign = 1
		}
		if s.blends {
			offset[s.word] += finite(s.towards(s.float(to), sign*s.float(from)))
		}
	}
}

// Shift adds an offset to the struct at p.
func (l *Layout) Shift(p unsafe.Pointer, offset []float64) {
	for i := 0; i < len(l.slots); i++ {
		switch s := &l.slots[i]; {
		case s.startsQuat && s.blends:
			var q [4]float64
			for j, part := range l.slots[i : i+4] {
				q[j] = part.Float(p) + offset[part.word]
			}
			storeQuat(l.slots[i:i+4], q, p)
			i += 3
		case offset[s.word] != 0:
			s.Scalar.storeFloat(unsafe.Add(p, s.Offset), s.Float(p)+offset[s.word])
		}
	}
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// finite returns v, or 0 for NaN and the infinities.
func finite(v float64) float64 {
	if isFinite(v) {
		return v
	}
	return 0
}
