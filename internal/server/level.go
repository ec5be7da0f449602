package server

import (
	"errors"
	"math"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/smallfmt"
	"github.com/foretick/foretick/internal/wire"
)

const (
	// maxDownloads is how many of a player's clients may ask for one level.
	maxDownloads = 4
	// A client may have the level's stream sent maxResends times over, and resendSlack bytes more.
	maxResends, resendSlack = 8, 16 << 10
	// A piece is about what a snapshot has room for, within these bytes.
	minPiece, maxPiece = 256, 4096
	// maxUnsent is more of a level's bytes than any snapshot carries.
	maxUnsent = 16 << 10
	// stallRatio is how many snapshots of play make up for one in which a load made no progress.
	stallRatio = 8
)

var (
	errLevelRepeated = errors.New("the level has been sent to this player too many times")
	errLevelStalled  = smallfmt.Errorf("%w: the client makes no progress in loading the level", wire.ErrTimeout)
)

// An offeredLevel is a level as it goes to clients, which all share it.
type offeredLevel struct {
	wire.LevelOffer
	compressed []byte
}

// SetLevel replaces the room's level, unless that has the same data.
func (r *Room) SetLevel(data []byte) error {
	level, err := r.Game.Level.Decode(data)
	if err != nil || level.Hash == r.Loaded.Hash() {
		return err
	}
	r.Loaded.SetLevel(level)
	compressed := r.Game.Level.Compress(data)
	r.offered = &offeredLevel{wire.LevelOffer{Hash: level.Hash, Size: uint64(len(data)), Compressed: uint64(len(compressed))}, compressed}
	r.Recorder.levelSet()
	for _, p := range r.Players {
		p.loads = levelLoads{}
		p.awaitLevel()
	}
	return nil
}

// awaitLevel stops the player's steps and entities until its client has the room's level, if there is one.
func (p *Player) awaitLevel() {
	if p.Room.offered != nil && !p.IsBot() {
		p.Client.Viewer.Suspend()
	}
}

// Loading reports whether the player's client has yet to load the room's level.
func (p *Player) Loading() bool { return p.Client.Viewer.Suspended() }

func (p *Player) levelLoaded() {
	p.Room.Recorder.levelLoaded(p)
	p.Client.Viewer.Resume()
}

// levelLoads counts what all of a player's clients have taken to load the room's level.
type levelLoads struct {
	downloads int
	stalled   int64 // with no progress, in snapshots times stallRatio
}

// A levelUpload sends levels to one client. It queues only a little ahead of what is sent.
type levelUpload struct {
	level  *offeredLevel // that was last offered
	offers uint64
	asked  bool
	unsent []byte // of the level's compressed bytes, once they are asked for
	acked  int64  // the stream's offset at the last snapshot

	hasDownloaded bool // the client has asked for this level or an earlier one
}

// readLevelReport ignores an answer to an earlier offer.
func (c *liveConnection) readLevelReport(r *bits.Reader) {
	p, up := c.player, &c.upload
	report := wire.ReadLevelReport(r)
	switch {
	case r.Failed() || report.Offer == 0 || report.Offer != up.offers || up.level != p.Room.offered || !p.Loading():
	case report.Loaded:
		up.unsent = nil
		p.levelLoaded()
	case !up.asked && p.loads.downloads == maxDownloads:
		c.fail(errLevelRepeated)
	case !up.asked:
		p.loads.downloads++
		up.asked, up.hasDownloaded, up.unsent = true, true, up.level.compressed
	}
}

// offerLevel runs before each snapshot of a player that has not left.
func (c *liveConnection) offerLevel() {
	p, up, stream := c.player, &c.upload, &c.streams.Outgoing[link.Level]
	if level, record := p.Room.offered, &p.Room.Codec.Record; level != up.level {
		up.unsent = nil
		wire.WriteLevelOffer(record, &level.LevelOffer)
		if stream.Queue(record) == nil {
			up.level, up.asked = level, level.IsPushed()
			up.offers++
			if up.asked {
				up.unsent = level.compressed
			}
		}
	}
	if err := c.checkUpload(); err != nil && c.failure == nil {
		c.failure = err
	}
}

// checkUpload fails for a client that stays loading with no progress, or keeps saying that the data was lost.
func (c *liveConnection) checkUpload() error {
	r, stream := c.player.Room, &c.streams.Outgoing[link.Level]
	c.countStall()
	switch timeout := r.Network.Timeout; {
	case timeout > 0 && c.player.loads.stalled > stallRatio*r.Game.Snapshots(timeout+ackSlack):
		return errLevelStalled
	case c.streams.LevelBytes > maxResends*stream.End()+resendSlack:
		return errLevelRepeated
	}
	return nil
}

// countStall takes only a download as progress. Otherwise a player could stop its steps for
// as long as it liked, by resuming and acknowledging the offer.
func (c *liveConnection) countStall() {
	up, loads, acked := &c.upload, &c.player.loads, c.streams.Outgoing[link.Level].Acked()
	switch {
	case !c.player.Loading():
		loads.stalled = max(0, loads.stalled-1)
	case up.hasDownloaded && acked != up.acked:
		loads.stalled = 0
	default:
		loads.stalled += stallRatio
	}
	up.acked = acked
}

// limitForLevel adds the level to a snapshot's reliable data. It queues more than there is room
// for, so that congestion control sees the demand.
func (c *liveConnection) limitForLevel(limit *wire.StreamLimit) {
	if c.player.Err != nil {
		return
	}
	up, stream, record := &c.upload, &c.streams.Outgoing[link.Level], &c.player.Room.Codec.Record
	limit.Ends[link.Level] = math.MaxInt64
	for len(up.unsent) > 0 && stream.Unsent(math.MaxInt64) <= min(limit.Room, maxUnsent) {
		size := min(max(limit.Room, minPiece), maxPiece, len(up.unsent))
		wire.WriteLevelPiece(record, up.unsent[:size])
		if stream.Queue(record) != nil {
			break
		}
		up.unsent = up.unsent[size:]
	}
	// Events wait for the entities that they name, but a full backlog would end the player.
	for i := link.Own; i < link.Messages && c.player.Loading(); i++ {
		limit.Ends[i] = max(limit.Ends[i], c.streams.Outgoing[i].End()-link.MaxBacklog/2)
	}
}
