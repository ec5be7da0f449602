package soak

import (
	"fmt"
	"strings"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

// maxLead is the furthest that a client may play ahead of the server's clock.
const maxLead = 4 * time.Second

// A stream holds the serial numbers that are in flight, oldest first.
type stream []uint32

func (s *stream) expect(serial uint32) { *s = append(*s, serial) }

// A stepKey names one event of a step.
type stepKey struct {
	step    int64
	ordinal int
}

// A client is one client process of a player, until it leaves or crashes.
type client struct {
	*lab.Player[input]
	player *player
	run    *run
	gone   bool
	move   [2]float32
	press  bool          // in the next frame
	pause  time.Duration // of the next frame
	shown  time.Duration
	cells  *cellCopy // in a game with a world

	up, down, calls, shots stream
	awaited                map[stepKey]bool // each predicted shot, true until the server decides it
	lastBump               stepKey
}

// newClient starts a client for p, which resumes the session of any earlier one.
func (r *run) newClient(p *player) {
	c := &client{player: p, run: r, awaited: map[stepKey]bool{}}
	c.Player = r.Join(p.conditions, c.pilot)
	c.Client = r.game.NewClient(p.attach(c.Link))
	c.Client.SetRedial(c.reconnect)
	if p.client != nil {
		c.Client.Resume(p.client.Client.Secret())
	} else if err := foretick.JoinWith(c.Client, joinRequest{uint8(p.index)}); err != nil {
		r.fail(messagesOnce, "%v could not join: %v", p, err)
	}
	p.client = c
	if r.world != nil {
		c.cells = r.world.newCellCopy()
	}
	frameTime := r.frameTime()
	c.Drift = pick(r.random, 0, 0.0002, -0.0002, 0.01, -0.01)
	c.AfterFrame = c.afterFrame
	c.FrameTime = func() time.Duration {
		if c.gone {
			return time.Hour
		}
		frame := max(frameTime(), min(c.pause, faultTime-r.Now()))
		c.pause = 0
		return frame
	}
	c.Client.OnSnapshot(c.onSnapshot)
	c.Client.OnSnapshot(func(int64) { c.run.checkScroll(c.player, c.Client, false) })
	foretick.OnEvent(c.Client, c.onShot)
	foretick.OnEvent(c.Client, c.onBump)
	foretick.OnEvent(c.Client, func(e call, _ foretick.Outcome) {
		c.take(&c.calls, e.Serial, eventsOnce, "announcement")
		c.checkNamed(e.About)
	})
	foretick.OnMessage(c.Client, func(n message) { c.read(n, false) })
}

func (c *client) pilot(client *foretick.Client[input], dt time.Duration) input {
	r := c.run
	r.onClient = true
	if r.healed || r.every(700*ms, dt) {
		c.move = r.heading()
	}
	r.serial++
	in := input{Frame: r.serial, Move: c.move}
	if c.press || !r.healed && r.every(150*ms, dt) {
		in.Press = r.serial
		in.PictureHash = pictureHash(client)
		c.press = false
	}
	if !r.healed && c.player.reason == "" && r.every(300*ms, dt) {
		c.write(client, &c.up, 0)
	}
	return in
}

func (c *client) afterFrame() {
	r, client := c.run, c.Client
	r.onClient = false
	if c.gone {
		return
	}
	if client.Err() != nil && c.player.reason == "" {
		r.fail(lastingLinks, "%v ended: %v", c.player, client.Err())
	}
	if client.Shown() < c.shown || client.Shown() > r.Now() || client.Predicting() > r.Now()+maxLead {
		r.fail(keepsTime, "%v shows %v after %v, and predicts %v", c.player, client.Shown(), c.shown, client.Predicting())
	}
	c.shown = client.Shown()
	if r.world != nil {
		r.world.checkFrame(c.player, client, c.cells)
	}
}

func (c *client) onSnapshot(tick int64) {
	r, p := c.run, c.player
	if f := r.compare(p, c.Client.Raw(), tick/r.ticksPerSnapshot(), p.budget > 0); f != (mismatch{}) {
		r.fail(f.broken, "in the snapshot of tick %d, %v %s", tick, p, f.detail)
	}
}

// take checks that what has arrived is the oldest in flight.
func (c *client) take(s *stream, serial uint32, invariant Invariant, what string) {
	if len(*s) == 0 || (*s)[0] != serial {
		c.run.fail(invariant, "%s %d of %v came when %v were on their way", what, serial, c.player, *s)
		return
	}
	*s = (*s)[1:]
}

// bodyOf returns the text of a message. Most are short, but some take several packets.
func (c *client) bodyOf(serial uint32) string {
	const wordSize = 8
	size := int(serial%4) * wordSize
	if serial%31 == 0 {
		size = c.player.longBody
	}
	return strings.Repeat(fmt.Sprintf("%*d", wordSize, serial%1e7), size/wordSize)
}

func (c *client) write(to foretick.Sender, s *stream, about foretick.ID) {
	r := c.run
	r.serial++
	if err := foretick.Send(to, message{r.serial, about, c.bodyOf(r.serial)}); err != nil {
		r.fail(messagesOnce, "a message of %v was refused: %v", c.player, err)
	}
	s.expect(r.serial)
}

func (c *client) read(n message, onServer bool) {
	if n.Body != c.bodyOf(n.Serial) {
		c.run.fail(messagesOnce, "message %d of %v came as %q", n.Serial, c.player, n.Body)
	}
	if onServer {
		c.take(&c.up, n.Serial, messagesOnce, "upward message")
	} else {
		c.take(&c.down, n.Serial, messagesOnce, "downward message")
		c.checkNamed(n.About)
	}
}

// onShot checks that a shot is predicted at most once, and then confirmed or cancelled once.
func (c *client) onShot(e shot, o foretick.Outcome) {
	key := stepKey{o.Step, o.Ordinal}
	awaited, predicted := c.awaited[key]
	if o.Status == foretick.Foreseen && predicted || o.Status != foretick.Foreseen && o.WasForeseen != awaited {
		c.run.fail(eventsOnce, "shot %d of %v fired as %+v; predicted before: %v, awaited: %v", e.Press, c.player, o, predicted, awaited)
	}
	c.awaited[key] = o.Status == foretick.Foreseen
	if o.Status == foretick.Confirmed {
		c.take(&c.shots, e.Press, eventsOnce, "confirmed shot")
	}
}

func (c *client) onBump(_ bump, o foretick.Outcome) {
	if o.Status != foretick.Confirmed {
		return
	}
	if last := c.lastBump; o.Step < last.step || o.Step == last.step && o.Ordinal <= last.ordinal {
		c.run.fail(eventsOnce, "%v had the group's event %+v after %+v", c.player, o, last)
	}
	c.lastBump = stepKey{o.Step, o.Ordinal}
}

// checkNamed checks that a new mote which an event or a message names is in the
// picture, if the player has been entitled to it, at one level, since it spawned.
func (c *client) checkNamed(id foretick.ID) {
	r, l := c.run, c.run.entities[id]
	if l == nil || c.player.reason != "" || c.gone {
		return
	}
	for n := l.first; n <= int64(len(r.snapshots)); n++ {
		d := r.expected(c.player, l, n)
		if !d.must || l.at(n).owner != 0 || (d.Hint == 0) != (r.expected(c.player, l, l.first).Hint == 0) {
			return
		}
	}
	if _, found := foretick.Find[mote](c.Client, id); !found {
		r.fail(namedFirst, "%v was told of %v before it could draw it", c.player, l)
	}
}

func (c *client) backlog() string {
	undecided := 0
	for _, awaited := range c.awaited {
		if awaited {
			undecided++
		}
	}
	if len(c.up)+len(c.down)+len(c.calls)+len(c.shots)+undecided == 0 {
		return ""
	}
	return fmt.Sprintf("awaits messages %v up and %v down, announcements %v, shots %v and %d rulings", c.up, c.down, c.calls, c.shots, undecided)
}
