package present

import (
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// A Rounder makes states of one kind as a client would get them. It keeps the last, since
// every player's step may read the same singleton.
type Rounder struct {
	id       uint64
	version  int64
	layout   *schema.Layout
	lossless bool
	state    unsafe.Pointer
	words    []int64
}

// Round returns a state as a layout carries it, valid until the next call. version must
// change whenever the state may have.
func (r *Rounder) Round(kind *rules.Kind, layout *schema.Layout, id uint64, state unsafe.Pointer, version int64) unsafe.Pointer {
	if layout != r.layout {
		r.id, r.layout, r.lossless = 0, layout, layout.IsLossless()
	}
	if r.lossless {
		return state
	}
	if r.state == nil {
		r.state = kind.New()
	}
	if id != r.id || version != r.version {
		r.id, r.version = id, version
		r.words = pack(r.words, layout, state)
		layout.Unpack(r.words, r.state)
	}
	return r.state
}
