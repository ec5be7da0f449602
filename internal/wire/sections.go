package wire

import (
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/snapshot"
)

const (
	// A section takes no more data once it has this many bytes. The first shares its
	// packet with entities. Any other leaves room only for the streams' ends and a preamble.
	firstSectionRoom = 1000
	laterSectionRoom = 1105
	// MaxSections leaves half of a snapshot's parts to entities.
	MaxSections = snapshot.MaxParts / 2
	// segmentOverhead is what a segment adds to its data, in bytes.
	segmentOverhead = 6

	// Whatever the allowance, a snapshot may take these bytes: of the player's own
	// stream, of repeats of that, and of the other streams together.
	ownRoom       = 600
	ownRepeatRoom = 64
	othersRoom    = 16
	// turnBytes is how much a stream may send before it is the next one's turn.
	turnBytes = 64
)

// A StreamLimit bounds what one snapshot carries.
type StreamLimit struct {
	Room  int                    // bytes
	Spare int                    // those that no entity needs, which repeats may take
	Ends  [link.AllStreams]int64 // offsets that the streams must not pass
}

// Sections holds the reliable data of one snapshot, with a section for each packet that has any.
type Sections struct {
	Count    int
	Bodies   [MaxSections]bits.Writer
	Segments [MaxSections][]link.Segment
	Limited  bool                     // some data did not fit
	Backlogs [link.Streams]link.Range // what each stream holds unacknowledged
}

// quotas holds the bytes that each stream sends in one snapshot.
type quotas [link.AllStreams]int

// Write writes the reliable data of one snapshot.
func (s *ServerStreams) Write(into *Sections, limit *StreamLimit) {
	var wanted quotas
	for i := range s.Outgoing {
		wanted[i] = s.Outgoing[i].Unsent(limit.Ends[i])
	}
	for i := range into.Backlogs {
		into.Backlogs[i] = link.Range{From: s.Outgoing[i].Acked(), To: s.Outgoing[i].End()}
	}
	if !s.Loading {
		wanted[link.Level] = 0
	}
	left, used := s.share(wanted, limit.Room)
	into.Limited = left != wanted
	if !into.Limited {
		s.repeatOthers(&left, min(limit.Room, limit.Spare)-used)
	}
	if left[link.Own] == wanted[link.Own] {
		left[link.Own] += s.Outgoing[link.Own].Repeat(max(limit.Room-used, ownRepeatRoom))
	}
	for into.Count = 0; into.Count == 0 || into.Count < MaxSections && left != (quotas{}); into.Count++ {
		s.writeSection(into, &left)
	}
}

// share divides room among the streams. The player's own goes first, and the others take turns.
func (s *ServerStreams) share(wanted quotas, room int) (given quotas, used int) {
	room = min(room, (MaxSections-1)*firstSectionRoom)
	given[link.Own] = min(wanted[link.Own], max(ownRoom, room*3/4))
	if given[link.Own] > 0 {
		used = given[link.Own] + segmentOverhead
	}
	room = max(room, used+othersRoom)
	for given != wanted.withOwn(given[link.Own]) {
		if s.turnLeft == 0 || given[s.turn] == wanted[s.turn] {
			s.turn = s.turn%(link.AllStreams-1) + 1
			s.turnLeft = turnBytes
			continue
		}
		if given[s.turn] == 0 {
			used += segmentOverhead
		}
		size := min(wanted[s.turn]-given[s.turn], s.turnLeft, room-used)
		if size <= 0 {
			break
		}
		given[s.turn] += size
		s.turnLeft -= size
		used += size
	}
	return given, used
}

func (q quotas) withOwn(own int) quotas {
	q[link.Own] = own
	return q
}

// repeatOthers adds the repeats of small backlogs that fit in room.
func (s *ServerStreams) repeatOthers(given *quotas, room int) {
	for i := link.Own + 1; i < link.Streams; i++ {
		if added := s.Outgoing[i].Repeat(room - segmentOverhead); added > 0 {
			given[i] += added
			room -= added + segmentOverhead
		}
	}
}

// writeSection writes the next section, and takes what it carries from left.
func (s *ServerStreams) writeSection(into *Sections, left *quotas) {
	w, segments := &into.Bodies[into.Count], into.Segments[into.Count][:0]
	room := laterSectionRoom - segmentOverhead
	if into.Count == 0 {
		room = firstSectionRoom - segmentOverhead
	}
	w.Reset()
	s.Incoming.WriteAck(w)
	for i := range link.AllStreams {
		if i == link.Level && !s.Loading {
			break
		}
		sender, last := &s.Outgoing[i], link.Range{}
		for left[i] > 0 && w.Len()/8 < room {
			w.Bool(true)
			last = sender.Write(w, min(left[i], room-w.Len()/8+1))
			left[i] -= last.Size()
			segments = append(segments, link.Segment{Stream: i, Range: last})
		}
		if i.Confirms() && !sender.Idle() && last.To != sender.End() {
			w.Bool(true)
			sender.WriteEnd(w)
		}
		w.Bool(false)
	}
	into.Segments[into.Count] = segments
}
