package server

import (
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/replicate"
	"github.com/foretick/foretick/internal/wire"
)

// A connection is what a player needs of its client: a liveConnection in play, a
// recordedConnection in a rerun, or a botConnection.
type connection interface {
	// queueEvent and queueMessage return the record's offset in its stream.
	queueEvent(stream link.Stream, record *bits.Writer) int64
	queueMessage(record *bits.Writer) (int64, error)
	sendSnapshot()
	// end is called as the player ends, and leave once it has left the room.
	end(deliverFirst bool)
	leave()
	delivery() (acknowledged, closed bool)
}

// A snapshotSink is the part of writing a snapshot that differs between connections.
type snapshotSink interface {
	replicate.Emitter
	// writeStreams returns the reliable data of the snapshot, given what Viewer.Begin returned.
	writeStreams(room, spare int) *wire.Sections
}

// writeSnapshot writes the newest snapshot for a player.
func writeSnapshot(p *Player, sink snapshotSink, sharedDue int64) {
	r, w := p.Room, &p.Room.Network.buffers.Out
	w.Reset()
	sections := sink.writeStreams(p.Client.Viewer.Begin())
	var overflow replicate.Overflow
	if sections.Count > 0 {
		w.Append(&sections.Bodies[0])
		overflow = replicate.Overflow{Parts: sections.Bodies[1:sections.Count], Limited: sections.Limited, Backlogs: sections.Backlogs}
	}
	if r.Shared != nil {
		w.Uint(uint64(sharedDue), 0)
	}
	p.Client.Viewer.Write(w, overflow, sink, r.Now)
}

// A botConnection sends nothing.
type botConnection struct{ player *Player }

func (botConnection) queueEvent(link.Stream, *bits.Writer) int64 { return 0 }
func (botConnection) queueMessage(*bits.Writer) (int64, error)   { return 0, nil }
func (botConnection) sendSnapshot()                              {}
func (botConnection) end(bool)                                   {}
func (c botConnection) leave()                                   { c.player.Client.Viewer.Close() }
func (c botConnection) delivery() (acknowledged, closed bool)    { return true, c.player.Err != nil }
