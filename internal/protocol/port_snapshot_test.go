package protocol

import "slices"

const (
	unknown = 255
	whole   = 1<<32 - 1
)

type header struct {
	part, n, age, due, command, echo, held, margin int64
	last, streams, loading, closing, lean          bool
}

type sample struct {
	words                     []int64
	n, extra, still, teleport int64
}

type life struct {
	id, since, until int64
	layout           *layout
	layoutID         int64
	samples          []sample
}

type table struct {
	byIndex map[int64]*life
	byID    map[int64][]*life // oldest first
}

func newTable() table { return table{map[int64]*life{}, map[int64][]*life{}} }

// newest returns the latest life of each entity that has not left.
func (t table) newest() map[int64]*life {
	lives := map[int64]*life{}
	for id, all := range t.byID {
		if l := all[len(all)-1]; l.until == 0 {
			lives[id] = l
		}
	}
	return lives
}

type sentCode struct {
	code
	n int64
}

// A mirror holds what snapshots have told the client.
type mirror struct {
	*schema
	own, others            table
	codes                  map[int64][]sentCode // by layout id
	settled, forget, quiet int64

	// Of the part in hand:
	header
	floor int64
	paced bool

	met map[string]int // how often each feature of the format was read
}

func (m *mirror) meet(feature string, present bool) {
	if present {
		m.met[feature]++
	}
}

func readHeader(r *reader, near int64) (h header) {
	h.part, h.last, h.streams = r.u(5), r.bit(), r.bit()
	r.bit()
	h.n, h.loading, h.closing, h.lean = r.low(21, near), r.bit(), r.bit(), r.bit()
	h.age, h.due, h.command, h.echo, h.held, h.margin = r.u(8), r.u(8), r.u(16), r.u(16), r.u(8), int64(int16(r.u(16)))
	return h
}

func (m *mirror) readEntities(r *reader) {
	preamble := r.left() > 0 && r.bit()
	if m.age != unknown {
		m.settled = max(m.settled, m.n-max(1, m.age))
	}
	if preamble && r.bit() {
		m.forget = m.n - r.uint(4)
		m.meet("forget", true)
	}
	m.floor, m.paced = m.forget, false
	if m.age == unknown {
		m.floor = m.n
	}
	if preamble {
		if r.bit() {
			id := r.uint(0)
			m.codes[id] = append(m.codes[id], sentCode{readCode(r), m.n})
		}
		m.paced = r.bit()
		m.readList(r, m.own, false)
		r.bit()
	}
	m.readList(r, m.others, m.paced)
}

type note struct {
	leaves, full bool
	rest, jump   int64
}

func (m *mirror) readList(r *reader, t table, paced bool) {
	for next, hadStates := int64(0), false; r.peek(2) != 0; {
		var news note
		if r.bit() {
			next += r.uint(0)
			if hadStates {
				next++
			}
		} else {
			r.bit()
			next += r.uint(0)
			news = m.readNote(r, t, next)
		}
		hadStates = !news.leaves
		if news.leaves {
			next++
			continue
		}
		for range r.uint(1) + 1 {
			m.readSample(r, t.byIndex[next], news, paced)
			next, news = next+1, note{}
		}
	}
	r.u(min(2, r.left()))
}

func (m *mirror) readNote(r *reader, t table, index int64) note {
	l, tick := t.byIndex[index], m.n*m.every
	lives := l != nil && l.until == 0
	if r.bit() {
		if until := max(1, tick-r.uint(1)); lives {
			l.until = until
			m.meet("leave", true)
		}
		return note{leaves: true}
	}
	if !r.bit() {
		return note{full: r.bit(), rest: r.uint(0), jump: r.uint(0)}
	}
	since, id, number, level := tick-r.uint(1), r.uint(8), r.uint(0), r.uint(0)
	if !lives || l.id != id {
		m.meet("reused index", l != nil)
		m.meet("return", t.byID[id] != nil)
		l = &life{id: id, since: since, layout: m.kinds[number].layouts[level], layoutID: m.layoutID(number, level)}
		t.byIndex[index], t.byID[id] = l, append(t.byID[id], l)
	}
	return note{full: true, rest: r.uint(0), jump: r.uint(0)}
}

func (m *mirror) readSample(r *reader, l *life, news note, paced bool) {
	s := sample{n: m.n, still: m.quiet}
	if paced {
		s.extra = r.uint(2)
	}
	if news.rest != 0 {
		s.still = max(s.still, m.n-news.rest)
	}
	if news.jump != 0 {
		s.teleport = m.n - news.jump + 1
	} else if len(l.samples) > 0 {
		s.teleport = l.samples[len(l.samples)-1].teleport
	}
	var bases []base
	if !news.full {
		bases = m.basesOf(l)
	}
	c := m.codeOf(l.layoutID)
	m.meet("learned code", c != nil)
	m.meet("three bases", len(bases) == 3)
	m.meet("extra delay", s.extra > 0)
	m.meet("rest", news.rest != 0)
	m.meet("teleport", news.jump != 0)
	s.words = c.readState(r, l.layout.fields, bases)
	l.samples = append(l.samples, s)
}

func (m *mirror) basesOf(l *life) (bases []base) {
	for _, s := range slices.Backward(l.samples) {
		age := m.n - s.n
		if s.n <= m.floor || len(bases) == 3 || len(bases) > 0 && age-bases[0].age >= 32 {
			break
		}
		if s.n <= m.settled {
			bases = append(bases, base{s.words, age})
		}
	}
	return bases
}

func (m *mirror) codeOf(layoutID int64) code {
	for _, c := range slices.Backward(m.codes[layoutID]) {
		if c.n <= m.settled && c.n > m.floor {
			return c.code
		}
	}
	return nil
}
