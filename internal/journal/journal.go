// Package journal is the in-memory log that a room writes while it is recorded. Each
// [Record] is a type, a key and some numbers. Adding one only copies words, so it is
// cheap enough for a tick. Nothing here depends on the wire format. Package replay
// compresses the log and writes it to a file.
//
// Stored recordings hold these records, as docs/internals/recording-format.md lists them. So
// a type never changes its number or its fields without a new format.
package journal

import "slices"

// A Type says what a record's key and fields mean.
type Type uint8

// The types, each with its key and then its fields.
const (
	Advance  Type = iota + 1 // 0; the server's clock. What follows is read before its ticks run
	Tick                     // 0; the number of the tick that has just ended
	Snapshot                 // 0; the number of the snapshot that is being taken

	Entity  // entity; kind, owner, teleported. Its State follows
	State   // entity; its exact words
	Despawn // entity

	Join     // peer; see JoinInfo
	Resume   // peer
	End      // peer; see EndInfo
	Leave    // peer; phase
	Ack      // peer; see AddAck
	Command  // peer; see CommandInfo
	Received // peer; kind, and the words of a message from it
	Backlog  // peer; the count of its Send that failed

	// These are sent reliably. The first field of each is the bytes that it takes of its stream.
	Event  // peer or 0; see EventInfo
	Claim  // peer; size, step, entity
	Follow // peer; size, entity
	Opaque // peer; size. Its content is not recorded
	Sent   // peer; size, kind, and the words of a message to it

	Streams      // peer; see StreamsInfo. Each part with reliable data has one, before its SentSnapshot
	Enter        // peer; own, index, entity, kind, level, first tick
	Exit         // peer; own, index, the tick at which it left
	SentSnapshot // peer; see SnapshotInfo
	Row          // entity; still, teleport, and its words as they are sent. Each further level has the next type

	Gap = Row + 4 // peer. A packet has shown that some of its commands are missing

	LevelData = Gap + 1 // offset; a level's hash, its size, and a piece of it as text. These come before its first Level
	Level     = Gap + 2 // 0; the hash of the room's new level, phase
	Loaded    = Gap + 3 // peer. Its client has loaded that level

	// A run of changed fields is the index of its first, their count, and their values.
	StateChange = Loaded + 1 // entity; the runs in which its State differs from its last
	RowChange   = Loaded + 2 // entity; a level, and the runs in which its Row differs from its last at that level

	Types = RowChange + 1
)

// minFields holds the least number of fields of each type.
var minFields = [Types]int{
	Advance: 1, Tick: 1, Snapshot: 1, Entity: 3, Join: 3, End: 3, Leave: 1, Ack: ackFields, Command: commandFields,
	Received: 1, Event: eventFields, Sent: 2, Backlog: 1, Claim: 3, Follow: 2, Opaque: 1, Streams: 8,
	Enter: 6, Exit: 3, SentSnapshot: snapshotFields,
	Row: 2, Row + 1: 2, Row + 2: 2, Row + 3: 2, RowChange: 1,
	LevelData: hashFields + 2, Level: hashFields + 1,
}

// Fits reports whether there is such a type, and it can have that many fields.
func (t Type) Fits(fields int) bool { return t > 0 && t < Types && fields >= minFields[t] }

// IsReliable reports whether the type is of something that the server sends reliably.
func (t Type) IsReliable() bool { return t >= Event && t <= Sent }

// IsRow reports whether the type is Row, at any level.
func (t Type) IsRow() bool { return t >= Row && t < Gap }

// The phases in which a peer ends or leaves.
const (
	BetweenTicks = iota // between two calls of Advance
	Receiving           // while its packets are read
	ByGame              // during a tick, or in a callback
)

// The causes of an End that a game can tell apart.
const (
	OtherCause = iota
	TimedOut
	Closed // by the client, whose reason is the text
)

// A Record is one entry. Its fields lie in its log's memory.
type Record struct {
	Type   Type
	Key    int64
	Fields []int64
}

// Size returns the words that the record takes in a log.
func (r Record) Size() int { return headWords + len(r.Fields) }

// A Log is records end to end. Each starts with a word for its type and size, and its key.
type Log struct {
	Words []int64
	last  int // where the last record starts
}

const (
	headWords = 2
	sizeShift = 8
)

// Add appends a record.
func (l *Log) Add(t Type, key int64, fields ...int64) { copy(l.Open(t, key, len(fields)), fields) }

// Open appends a record, and returns its fields for the caller to fill.
func (l *Log) Open(t Type, key int64, fields int) []int64 {
	l.last = len(l.Words)
	words := l.grow(headWords + fields)
	words[0], words[1] = int64(t)|int64(fields)<<sizeShift, key
	return words[headWords:]
}

// Extend gives the last record more fields, for the caller to fill.
func (l *Log) Extend(fields int) []int64 {
	l.Words[l.last] += int64(fields) << sizeShift
	return l.grow(fields)
}

func (l *Log) grow(n int) []int64 {
	start := len(l.Words)
	l.Words = slices.Grow(l.Words, n)[:start+n]
	return l.Words[start:]
}

// addText extends the last record by a string: its length, then 8 bytes a word.
func (l *Log) addText(text string) {
	words := l.Extend(1 + (len(text)+7)/8)
	clear(words)
	words[0] = int64(len(text))
	for i := range len(text) {
		words[1+i/8] |= int64(text[i]) << (i % 8 * 8)
	}
}

// text undoes addText, as far as the fields go.
func text(fields []int64) (value string, rest []int64) {
	bytes := make([]byte, min(uint64(fields[0]), uint64(8*len(fields[1:]))))
	for i := range bytes {
		bytes[i] = byte(fields[1+i/8] >> (i % 8 * 8))
	}
	return string(bytes), fields[1+(len(bytes)+7)/8:]
}

// First splits the words of a log that is not empty after its first record.
func First(words []int64) (r Record, rest []int64) {
	end := headWords + words[0]>>sizeShift
	return Record{Type(words[0]), words[1], words[headWords:end:end]}, words[end:]
}

// All yields the records.
func (l *Log) All(yield func(Record) bool) {
	for words := l.Words; len(words) > 0; {
		var r Record
		r, words = First(words)
		if !yield(r) {
			return
		}
	}
}

// Reset empties the log, and keeps its memory.
func (l *Log) Reset() { l.Words = l.Words[:0] }

// Flag returns a bool as a field.
func Flag(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
