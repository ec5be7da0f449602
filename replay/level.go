package replay

import (
	"crypto/sha256"
	"errors"

	"github.com/foretick/foretick/internal/journal"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/level"
)

// A levelReader reads the data of a recording's levels when they are needed, so that
// only those in use take memory.
type levelReader struct {
	recording *Recording
	chunks    chunkDecoder
	starts    map[rules.LevelHash]int // the chunk in which each level's data starts
	searched  int                     // the chunks before this are in starts
}

func newLevelReader(r *Recording) *levelReader {
	return &levelReader{recording: r, starts: map[rules.LevelHash]int{}}
}

var errLevelComplete = errors.New("the level is complete")

func (l *levelReader) read(hash rules.LevelHash) (data []byte, err error) {
	chunk, known := l.starts[hash]
	if !known {
		chunk = max(0, l.searched-1)
	}
	for ; chunk < len(l.recording.chunkHeaders) && err == nil; chunk++ {
		l.searched = max(l.searched, chunk+1)
		err = l.recording.eachOf(&l.chunks, chunk, func(r journal.Record) error {
			if r.Type != journal.LevelData {
				return nil
			}
			return l.add(&data, hash, r, chunk)
		})
	}
	switch {
	case err != nil && !errors.Is(err, errLevelComplete):
		return nil, err
	case err == nil || sha256.Sum256(data) != hash:
		return nil, errDamaged
	}
	return data, nil
}

// add appends a LevelData record to data, if it is of the wanted level.
func (l *levelReader) add(data *[]byte, wanted rules.LevelHash, r journal.Record, chunk int) error {
	hash, size, piece := r.LevelData()
	if r.Key == 0 {
		l.starts[hash] = chunk
	}
	switch {
	case len(l.starts)*entityWords > maxHeld:
		return oversized("its levels")
	case hash != wanted:
		return nil
	case r.Key != int64(len(*data)) || size > level.MaxSize:
		return errDamaged
	}
	*data = append(*data, piece...)
	if int64(len(*data)) >= size {
		return errLevelComplete
	}
	return nil
}

// feedLevels follows the level of one feed. A zero hash is no level.
type feedLevels struct {
	room, client rules.LevelHash // as far as the recording has been read
	delivered    rules.LevelHash
	loading      bool // as delivered
}

// addLevel queues the client's level, ahead of snapshot n.
func (f *feed) addLevel(n int64, loading bool) {
	if f.game.Level != nil {
		f.snapshots.AddHashed(journal.Level, n, f.levels.client, journal.Flag(loading))
	}
}

// take takes a record that addLevel made.
func (l *feedLevels) take(r journal.Record) {
	hash, more := r.Hashed()
	l.delivered, l.loading = hash, more[0] != 0
}

// followPlayersLevel applies any record for a player that had a client. Its picture is
// empty when it starts and when it has loaded a level, so the level can change at once.
func (f *feed) followPlayersLevel(r journal.Record) error {
	l, own := &f.levels, r.Key == f.peer
	switch {
	case r.Type == journal.Level:
	case own && (r.Type == journal.Join || r.Type == journal.Resume || r.Type == journal.Loaded):
		l.client = l.room
	default:
		return nil
	}
	f.addLevel(f.snapshot+1, r.Type != journal.Loaded && l.room != rules.LevelHash{})
	return f.checkSize()
}

// showLevel gives the client the level that has been delivered.
func (p *playbackSource) showLevel() error {
	c := p.client
	c.Loading.Set(p.levels.loading)
	switch p.levels.delivered {
	case c.Loaded.Hash():
		return nil
	case rules.LevelHash{}:
		c.Loaded.SetLevel(nil)
		return nil
	}
	data, err := p.levelReader.read(p.levels.delivered)
	if err != nil {
		return err
	}
	decoded, err := p.game.Level.Decode(data)
	if err != nil {
		return errDamaged
	}
	c.Loaded.SetLevel(decoded)
	return nil
}
