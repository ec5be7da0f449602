package replay

import (
	"encoding/binary"

	"github.com/foretick/foretick/internal/journal"
)

// Bytes returns the memory of all the records' fields.
func (r *Recording) Bytes() (all []byte) {
	_ = r.each(func(record journal.Record) error {
		all, _ = binary.Append(all, order, record.Fields)
		return nil
	})
	return all
}

// Tampered returns the file with edit's changes to its records, and sound checksums.
func (r *Recording) Tampered(edit func(number int, record *journal.Record)) []byte {
	file, _ := r.header.marshal()
	var e chunkEncoder
	number := 0
	_ = r.each(func(record journal.Record) error {
		edit(number, &record)
		if record.Type.Fits(len(record.Fields)) {
			e.add(record)
		}
		number++
		return nil
	})
	return append(file, e.finish(true)...)
}

// WithChunk returns the file's header and a chunk of the given plain bytes.
func (r *Recording) WithChunk(plain []byte, words uint32) []byte {
	file, _ := r.header.marshal()
	e := chunkEncoder{chunkHeader: chunkHeader{words: words, tick: 100}, plain: plain}
	return append(file, e.finish(true)...)
}

// QueuedWords returns the memory of what a playback has read and not yet delivered.
func QueuedWords[I any](p *Playback[I]) int { return p.source.feed.words() }
