package snapshot

import (
	"encoding/binary"
	"math"
)

const (
	// HeaderSize is the size of the fixed header of a snapshot's packets.
	HeaderSize = 13
	// NumberBits is how many of its low bits stand for a snapshot's number.
	NumberBits = 21
	// LeanSpan is how many earlier snapshots a lean snapshot relies on.
	LeanSpan = 2
	// Unknown is a Header's SettledAge or Held if there is no value.
	Unknown = math.MaxUint8
	// NoMargin is the Margin of a packet that brought no new command.
	NoMargin = math.MinInt16
)

// The first four bytes of a header hold the part in their lowest five bits, the
// number from the second byte on, and these flags.
const (
	flagLean     = 1 << 31
	flagClosing  = 1 << 30
	flagLoading  = 1 << 29
	flagSnapshot = 0x80
	flagStreams  = 0x40
	flagLast     = 0x20
)

// A Header starts every packet of a snapshot.
type Header struct {
	Number     uint32 // the low NumberBits
	Part       int
	Last       bool   // of the snapshot's parts
	Streams    bool   // the body starts with reliable data
	Lean       bool   // it does not repeat the changes of the last LeanSpan snapshots
	Closing    bool   // the player has left, and this is its final state
	Loading    bool   // the server is waiting for the client to load a level
	SettledAge uint8  // snapshots since the newest that baselines may come from
	StepsDue   uint8  // the steps that the server has yet to run for this client
	Command    uint16 // the low bits of the newest command received
	Echo       uint16 // the client's packet that Held and Margin are about
	Held       uint8  // ms from its arrival until now
	Margin     int16  // ms by which it arrived before the tick of its oldest new command
}

// Append appends the header to dst.
func (h *Header) Append(dst []byte) []byte {
	first := flagSnapshot | uint32(h.Part)
	if h.Streams {
		first |= flagStreams
	}
	if h.Last {
		first |= flagLast
	}
	if h.Lean {
		first |= flagLean
	}
	if h.Closing {
		first |= flagClosing
	}
	if h.Loading {
		first |= flagLoading
	}
	dst = binary.LittleEndian.AppendUint32(dst, first|h.Number<<8)
	dst = append(dst, h.SettledAge, h.StepsDue)
	dst = binary.LittleEndian.AppendUint16(dst, h.Command)
	dst = binary.LittleEndian.AppendUint16(dst, h.Echo)
	return binary.LittleEndian.AppendUint16(append(dst, h.Held), uint16(h.Margin))
}

// ParseHeader splits a packet, if it is part of a snapshot.
func ParseHeader(packet []byte) (h Header, body []byte, ok bool) {
	if len(packet) < HeaderSize || packet[0]&flagSnapshot == 0 {
		return h, nil, false
	}
	first := binary.LittleEndian.Uint32(packet)
	return Header{
		Number: first >> 8 % (1 << NumberBits), Part: int(first % MaxParts), Loading: first&flagLoading != 0,
		Last: first&flagLast != 0, Streams: first&flagStreams != 0, Lean: first&flagLean != 0, Closing: first&flagClosing != 0,
		SettledAge: packet[4], StepsDue: packet[5],
		Command: binary.LittleEndian.Uint16(packet[6:]), Echo: binary.LittleEndian.Uint16(packet[8:]),
		Held: packet[10], Margin: int16(binary.LittleEndian.Uint16(packet[11:])),
	}, packet[HeaderSize:], true
}

// Expand returns the number nearest to near that has the given low bits.
func Expand(low uint64, width uint, near int64) int64 {
	return near + (int64(low)-near)<<(64-width)>>(64-width)
}

// Low returns the low bits of n, for Expand.
func Low(n int64, width uint) uint64 { return uint64(n) & (1<<width - 1) }
