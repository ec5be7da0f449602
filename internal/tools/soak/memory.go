package soak

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/transport"
)

// The limits are about twice the most that a sound run takes.
const (
	serverBytes   = 3 << 20
	rowBytes      = 400 // for each entity and each snapshot of history
	otherEntities = 30  // than motes
	clientBytes   = 5 << 20
	stepRateBytes = 32 << 10 // for each step per second
	// An emptied server keeps the capacity of its lists, and nothing else.
	emptyBytes    = 400 << 10
	emptyRowBytes = 40
	worldBytes    = 400 << 10 // which an emptied server also keeps, if it has a world
)

// A sizer adds up the memory that one value can reach, except for connections, closures and
// entropy codes. The heap's size would also count the checks, and other seeds that run at once.
type sizer struct {
	seen  map[unsafe.Pointer]bool
	sizes map[uintptr]int // of arrays, by where they end
	flat  map[reflect.Type]bool
	bytes int
}

var (
	connType = reflect.TypeFor[transport.Conn]()
	// A few tables for each kind, of a fixed size, that would outweigh any leak.
	codesPackage = reflect.TypeFor[delta.Code]().PkgPath()
)

// sizeOf returns the bytes that a value holds, beyond those that the game does.
func (r *run) sizeOf(value any) int {
	s := sizer{seen: map[unsafe.Pointer]bool{}, sizes: map[uintptr]int{}, flat: map[reflect.Type]bool{}}
	s.add(reflect.ValueOf(r.game))
	s.bytes = 0
	s.add(reflect.ValueOf(value))
	return s.bytes
}

func (s *sizer) add(v reflect.Value) {
	if !v.IsValid() || s.isFlat(v.Type()) {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if s.claim(v, 1) {
			s.add(v.Elem())
		}
	case reflect.Interface:
		s.add(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			s.add(v.Field(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); s.bytes += int(v.Type().Key().Size() + v.Type().Elem().Size()) {
			s.add(entry.Value())
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && !s.claim(v, v.Cap()) || s.isFlat(v.Type().Elem()) {
			return
		}
		for i := range v.Len() {
			s.add(v.Index(i))
		}
	}
}

// claim counts the elements that a pointer or a slice leads to, the first time.
func (s *sizer) claim(v reflect.Value, elements int) bool {
	if v.IsNil() || s.seen[v.UnsafePointer()] {
		return false
	}
	s.seen[v.UnsafePointer()] = true
	// Slices of one array all have the capacity to reach its end.
	size := elements * int(v.Type().Elem().Size())
	end := v.Pointer() + uintptr(size)
	s.bytes += max(0, size-s.sizes[end])
	s.sizes[end] = max(size, s.sizes[end])
	return true
}

// isFlat reports whether a type points to nothing that is counted.
func (s *sizer) isFlat(t reflect.Type) bool {
	flat, known := s.flat[t]
	if known {
		return flat
	}
	flat = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface:
		flat = t == connType || t.Kind() == reflect.Pointer && t.Elem().PkgPath() == codesPackage
	case reflect.Array:
		flat = s.isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			flat = flat && s.isFlat(field.Type)
		}
	}
	s.flat[t] = flat
	return flat
}

// historyLength returns how many snapshots each side can look back over.
func (s scenario) historyLength() int {
	return s.Config.SnapshotRate * int((s.Config.MaxRewind+maxLead)/time.Second)
}

// checkMemory checks each side against a limit that depends only on the game's parameters.
func (r *run) checkMemory() {
	r.checkSize("the server", r.Server, serverBytes+r.historyLength()*(r.Motes+otherEntities)*rowBytes)
	for _, p := range r.players {
		r.checkSize(p, p.client.Client, clientBytes+r.Config.TickRate*r.Config.StepsPerTick*stepRateBytes)
	}
}

func (r *run) checkSize(who, value any, limit int) {
	if size := r.sizeOf(value); size > limit {
		r.fail(boundedMemory, "%v holds %d bytes, over its limit of %d", who, size, limit)
	}
}
