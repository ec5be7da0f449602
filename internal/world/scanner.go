package world

import (
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// maxScannedSize is the largest state, in bytes, that is quicker to compare than to visit.
const maxScannedSize = 256

// A Scanner finds the entities of one kind that may have spawned or changed since it last looked.
type Scanner struct{ chunks []scannedChunk }

type scannedChunk struct {
	states unsafe.Pointer // nil for states over maxScannedSize
	spawns int64          // chunk.spawns, or 0 if states is out of date
}

// Scan calls visit for those entities, and for some of their neighbours in memory.
func (s *Scanner) Scan(w *World, kind *rules.Kind, visit func(*Entity)) {
	p := &w.pools[kind.Index]
	size := kind.Type.Size()
	for i, c := range p.chunks {
		if i == len(s.chunks) {
			s.chunks = append(s.chunks, scannedChunk{})
			if size <= maxScannedSize {
				s.chunks[i].states = kind.NewArray(1 << p.shift)
			}
		}
		last := &s.chunks[i]
		if last.spawns == c.spawns && last.states != nil && same(c.live, last.states, size<<p.shift) {
			continue
		}
		last.spawns = c.spawns
		for j, e := range c.entities[:1<<p.shift] {
			if last.states != nil {
				kind.Copy(unsafe.Add(last.states, uintptr(j)*size), unsafe.Add(c.live, uintptr(j)*size))
			}
			if e != nil && e.Died == 0 {
				visit(e)
			}
		}
	}
}

// Revisit has the next Scan visit an entity, even if its state is by then as it was at the last.
func (s *Scanner) Revisit(w *World, e *Entity) {
	if i := e.place >> w.pools[e.Kind.Index].shift; i < len(s.chunks) {
		s.chunks[i].spawns = 0
	}
}

// Place returns the number by which At finds the entity.
func (e *Entity) Place() int { return e.place }
