package wire

import (
	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/rules"
)

// The first byte of a record of the level's stream.
const (
	offerRecord = iota
	pieceRecord
)

// maxPushed is the most compressed bytes that follow their offer unasked. Asking would
// cost a round trip, to save less than the hash takes.
const maxPushed = 24

// A LevelOffer tells a client which level to load.
type LevelOffer struct {
	Hash             rules.LevelHash
	Size, Compressed uint64 // bytes
}

// IsPushed reports whether the level's data follows without being asked for.
func (o *LevelOffer) IsPushed() bool { return o.Compressed <= maxPushed }

// WriteLevelOffer writes a record of the level's stream.
func WriteLevelOffer(w *bits.Writer, o *LevelOffer) {
	w.Reset()
	w.Write(offerRecord, 8)
	w.Bytes(o.Hash[:])
	w.Uint(o.Size, 8)
	w.Uint(o.Compressed, 8)
}

// WriteLevelPiece writes a record with the next of a level's compressed bytes.
func WriteLevelPiece(w *bits.Writer, piece []byte) {
	w.Reset()
	w.Write(pieceRecord, 8)
	w.Bytes(piece)
}

// ReadLevelRecord returns an offer, or else a piece.
func ReadLevelRecord(record []byte) (offer *LevelOffer, piece []byte, ok bool) {
	if len(record) > 0 && record[0] == pieceRecord {
		return nil, record[1:], true
	}
	var r bits.Reader
	r.Reset(record)
	offer, ok = new(LevelOffer), r.Read(8) == offerRecord
	r.Bytes(offer.Hash[:])
	offer.Size = r.Uint(8)
	offer.Compressed = r.Uint(8)
	return offer, nil, ok && !r.Failed()
}

// A LevelReport is a client's answer to an offer. In a game with a level, each input packet has one.
type LevelReport struct {
	Offer  uint64 // counted from 1 on its connection; 0 says nothing
	Loaded bool   // otherwise it asks for the data
}

// Write writes the report.
func (l LevelReport) Write(w *bits.Writer) {
	if w.Bool(l.Offer != 0) {
		w.Uint(l.Offer-1, 0)
		w.Bool(l.Loaded)
	}
}

// ReadLevelReport undoes LevelReport.Write.
func ReadLevelReport(r *bits.Reader) (l LevelReport) {
	if r.Bool() {
		l.Offer = r.Uint(0) + 1
		l.Loaded = r.Bool()
	}
	return l
}
