package journal

import (
	"encoding/binary"

	"github.com/foretick/foretick/internal/rules"
)

const (
	hashFields = len(rules.LevelHash{}) / 8
	// levelPiece is the most bytes of a level in one record.
	levelPiece = 64 << 10
)

// AddHashed appends a record whose fields start with a level's hash.
func (l *Log) AddHashed(t Type, key int64, hash rules.LevelHash, more ...int64) {
	f := l.Open(t, key, hashFields+len(more))
	for i := range hashFields {
		f[i] = int64(binary.LittleEndian.Uint64(hash[8*i:]))
	}
	copy(f[hashFields:], more)
}

// Hashed undoes AddHashed.
func (r Record) Hashed() (hash rules.LevelHash, more []int64) {
	for i := range hashFields {
		binary.LittleEndian.PutUint64(hash[8*i:], uint64(r.Fields[i]))
	}
	return hash, r.Fields[hashFields:]
}

// AddLevelData appends a level as LevelData records: at least one, even if it is empty.
func (l *Log) AddLevelData(level *rules.Level) {
	for at := 0; at == 0 || at < len(level.Data); at += levelPiece {
		l.AddHashed(LevelData, int64(at), level.Hash, int64(len(level.Data)))
		l.addText(string(level.Data[at:min(at+levelPiece, len(level.Data))]))
	}
}

// LevelData reads a LevelData record.
func (r Record) LevelData() (hash rules.LevelHash, size int64, piece string) {
	hash, more := r.Hashed()
	piece, _ = text(more[1:])
	return hash, more[0], piece
}
