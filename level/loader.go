package level

import (
	"errors"
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/wire"
)

const (
	// maxCompressed allows for data that DEFLATE makes longer.
	maxCompressed = MaxSize + MaxSize/256
	// maxCacheWait is how long a cache may take to answer.
	maxCacheWait = 2 * time.Second
)

var errWrongHash = errors.New("it does not match its hash")

// A stage is how far a loader has got with the newest offer.
type stage uint8

const (
	noOffer     stage = iota
	searching         // the cache has yet to answer
	downloading       // the server is asked for the data
	decoded           // the picture may still show the entities of the level before
	inUse             // the server is told so
)

// A loader gets the levels that a server offers to one client. It implements client.LevelLoader.
type loader struct {
	decode func(data []byte) (*rules.Level, error)

	offers     uint64
	offer      wire.LevelOffer
	stage      stage
	waited     time.Duration // for the cache
	compressed []byte
	level      *rules.Level
}

// Take does no costly work, since one frame may bring any number of offers.
func (l *loader) Take(record []byte) error {
	offer, piece, ok := wire.ReadLevelRecord(record)
	switch {
	case !ok:
		return wire.ErrMalformed
	case offer == nil && (l.stage != downloading || len(l.compressed)+len(piece) > int(l.offer.Compressed)):
		return wire.ErrMalformed
	case offer == nil:
		l.addPiece(piece)
	case offer.Size > MaxSize || offer.Compressed > maxCompressed:
		return smallfmt.Errorf("%w: the server offers one of %d bytes, over the limit of %d", ErrTooBig, max(offer.Size, offer.Compressed), MaxSize)
	default:
		*l = loader{decode: l.decode, offers: l.offers + 1, offer: *offer, stage: searching}
		if offer.IsPushed() {
			l.stage = downloading
		}
	}
	return nil
}

// addPiece allocates only in proportion to what has arrived, and never more than was offered.
func (l *loader) addPiece(piece []byte) {
	if size := len(l.compressed) + len(piece); size > cap(l.compressed) {
		l.compressed = append(make([]byte, 0, min(4*size, int(l.offer.Compressed))), l.compressed...)
	}
	l.compressed = append(l.compressed, piece...)
}

// Frame changes the client's level only when no entity of the level before can be drawn
// again. The server sends none of the new level until it is told of that.
func (l *loader) Frame(c *client.Client, dt time.Duration) error {
	if l.stage == searching {
		l.search(c.Loading.Cache, dt)
	}
	if l.stage == downloading && len(l.compressed) == int(l.offer.Compressed) {
		if err := l.finishDownload(c.Loading.Cache); err != nil {
			return smallfmt.Errorf("%w: the server has sent a bad level: %w", wire.ErrMalformed, err)
		}
	}
	if l.stage == decoded && c.Display.IsEmpty() {
		c.Loaded.SetLevel(l.level)
		l.stage = inUse
	}
	if !c.Loading.Active && l.stage == inUse {
		l.stage = noOffer
	}
	c.Loading.Progress = l.progress()
	return nil
}

func (l *loader) progress() float64 {
	switch l.stage {
	case noOffer, searching:
		return 0
	case downloading:
		return float64(len(l.compressed)) / float64(l.offer.Compressed)
	default:
		return 1
	}
}

func (l *loader) search(cache Cache, dt time.Duration) {
	data, done := cache.Get(l.offer.Hash)
	switch {
	case !done && l.waited < maxCacheWait:
		l.waited += dt
	case data == nil || l.open(data) != nil:
		l.stage = downloading
	}
}

func (l *loader) finishDownload(cache Cache) error {
	data, err := decompress(l.compressed, int(l.offer.Size))
	l.compressed = nil
	if err != nil {
		return err
	}
	if err := l.open(data); err != nil {
		return err
	}
	cache.Put(l.offer.Hash, data)
	return nil
}

func (l *loader) open(data []byte) error {
	level, err := l.decode(data)
	if err != nil {
		return err
	}
	if level.Hash != l.offer.Hash {
		return errWrongHash
	}
	l.level, l.stage = level, decoded
	return nil
}

// WriteReport implements client.LevelLoader.
func (l *loader) WriteReport(w *bits.Writer) {
	var report wire.LevelReport
	if l.stage == downloading || l.stage == inUse {
		report = wire.LevelReport{Offer: l.offers, Loaded: l.stage == inUse}
	}
	report.Write(w)
}
