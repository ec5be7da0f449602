package interop

import (
	"encoding/binary"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/client"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/view"
)

// Tags of a queued record that is not an event or a message, whose tag is its kind's index.
const (
	correctionTag = 0xfffe
	endTag        = 0xffff
)

// A Port runs one client for a page.
type Port[I any] struct {
	// Inbox is where the page writes before each call. It never moves.
	Inbox []byte

	client  *foretick.Client[I]
	core    *client.Client
	pilot   func(*foretick.Client[I], time.Duration) I
	inputs  packer
	kinds   []packer
	grids   []*gridPacker
	large   []largeKind
	scratch rules.Scratch
	input   I
	hold    []int        // the words of the input that are tagged hold
	words   [2][]int64   // of the last input, and of a neutral one
	level   *rules.Level // that the page was last told of
	reply   []byte
	queued  []byte // the corrections, events and messages of this frame
}

// NewPort takes over a client's frames. Handlers that the client already has
// still run. With a nil pilot, a frame that asks for it is neutral. Inbox starts
// with the client's options in it, and a zero status.
func NewPort[I any](c *foretick.Client[I], pilot func(*foretick.Client[I], time.Duration) I) *Port[I] {
	core := inspect.Client(c)
	game, layout := core.Game, core.Game.Input.Layouts[schema.Public]
	p := &Port[I]{
		client: c, core: core, pilot: pilot, inputs: newPacker(game.Input), scratch: game.NewScratch(),
		hold: layout.Tagged("hold"), words: [2][]int64{make([]int64, layout.Words), make([]int64, layout.Words)},
	}
	maxSize := optionSets.maxSize + max(requests.maxSize+p.inputs.maxSize, statuses.maxSize)
	for _, kind := range game.Kinds {
		p.kinds = append(p.kinds, newPacker(kind.Plan))
		p.large = append(p.large, newLargeKind(kind))
		maxSize = max(maxSize, p.kinds[kind.Index].maxSize)
		p.forward(kind.Index)
	}
	p.grids = newGridPackers(core)
	c.OnCorrection(func(made foretick.Correction) {
		record := correction{int(made.Step), made.Entity, made.Field, made.Predicted, made.Server, made.Size}
		p.queue(correctionTag, &corrections, unsafe.Pointer(&record))
	})
	p.Inbox = make([]byte, maxSize)
	first := optionsOf(c.Options())
	optionSets.append(p.Inbox[:0], unsafe.Pointer(&first))
	return p
}

// forward passes the events or messages of a kind on to the page.
func (p *Port[I]) forward(kind int) {
	onEvent, onMessage := p.core.On.Event[kind], p.core.On.Message[kind]
	p.core.On.Event[kind] = func(event unsafe.Pointer, o *client.Event) {
		record := outcome{o.Status, o.WasPredicted, int(o.Step), o.Ordinal}
		p.queue(kind, &p.kinds[kind], event)
		p.queued = outcomes.append(p.queued, unsafe.Pointer(&record))
		if onEvent != nil {
			onEvent(event, o)
		}
	}
	p.core.On.Message[kind] = func(message unsafe.Pointer) {
		p.queue(kind, &p.kinds[kind], message)
		if onMessage != nil {
			onMessage(message)
		}
	}
}

func (p *Port[I]) queue(tag int, packer *packer, value unsafe.Pointer) {
	p.queued = packer.append(binary.LittleEndian.AppendUint16(p.queued, uint16(tag)), value)
}

// Frame runs the frame that Inbox describes: a request, the options and an
// input. Its reply, valid until the next, has the status, the picture, the raw
// picture if asked for, the changes of each grid, and the queued records up to an end tag.
func (p *Port[I]) Frame() []byte {
	var r request
	var o options
	input := optionSets.read(requests.read(p.Inbox, unsafe.Pointer(&r)), unsafe.Pointer(&o))
	c := p.client
	dt := Duration(r.dt)
	c.SetOptions(o.core())
	switch {
	case r.source == fromPage:
		p.inputs.read(input, unsafe.Pointer(&p.input))
	case r.source == fromPilot && p.pilot != nil:
		p.input = p.pilot(c, dt)
	default:
		p.releaseInput()
	}
	c.Frame(dt, p.input)

	progress, loading := c.Loading()
	s := status{c.Playing(), c.Err() != nil, c.ID(), c.Following(), milliseconds(c.Shown()), statsOf(c.Stats()), loading, progress, p.newLevel()}
	p.reply = statuses.append(p.reply[:0], unsafe.Pointer(&s))
	p.draw(&p.core.Display.Scene, 0)
	if r.raw {
		p.draw(&p.core.Display.Raw, 1)
	}
	for _, grid := range p.grids {
		p.reply = grid.appendChanges(p.reply)
	}
	p.reply = binary.LittleEndian.AppendUint16(append(p.reply, p.queued...), endTag)
	p.queued = p.queued[:0]
	return p.reply
}

// newLevel returns the address of the level's data, or 0 if the page has been given that already.
func (p *Port[I]) newLevel() int {
	if p.level == p.core.Loaded.Level {
		return 0
	}
	p.level = p.core.Loaded.Level
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(p.level.Data))))
}

// releaseInput zeroes the input, except for its fields tagged hold.
func (p *Port[I]) releaseInput() {
	var zero I
	layout, last, next := p.inputs.plan.Layouts[schema.Public], p.words[0], p.words[1]
	layout.Pack(unsafe.Pointer(&p.input), last)
	layout.Pack(unsafe.Pointer(&zero), next)
	for _, word := range p.hold {
		next[word] = last[word]
	}
	layout.Unpack(next, unsafe.Pointer(&p.input))
}

// draw appends, for each kind of entity, a count and then the id, the ownership
// and the state of each.
func (p *Port[I]) draw(scene *view.Scene, picture int) {
	out := p.reply
	entities := scene.Len()
	for _, kind := range scene.Game.Kinds {
		if !kind.IsEntity() || kind.Grid != nil {
			continue
		}
		start := len(out)
		count := uint32(0)
		out = slices.Grow(out, lengthSize)[:start+lengthSize]
		for index := range entities {
			if id := scene.Draw(index, kind); id != 0 {
				out = append(binary.LittleEndian.AppendUint64(out, id), boolByte(p.core.Display.Owns(id)))
				if large := &p.large[kind.Index]; large.fields != nil {
					out = large.append(out, picture, int(count), scene.Scratch[kind.Index])
				} else {
					out = p.kinds[kind.Index].append(out, scene.Scratch[kind.Index])
				}
				count++
			}
		}
		binary.LittleEndian.PutUint32(out[start:], count)
	}
	p.reply = out
}

func boolByte(b bool) byte {
	if b {
		return 1
	}
	return 0
}

// Send sends the message in Inbox, of the kind with the given index.
func (p *Port[I]) Send(kind int) error { return p.core.Send(p.take(kind)) }

// JoinWith is Send for the message that the client joins with.
func (p *Port[I]) JoinWith(kind int) error {
	k, message := p.take(kind)
	return p.core.Source.(*client.Connection).Join.SetMessage(&p.core.Codec, k, message)
}

func (p *Port[I]) take(kind int) (*rules.Kind, unsafe.Pointer) {
	p.kinds[kind].read(p.Inbox, p.scratch[kind])
	return p.core.Game.Kinds[kind], p.scratch[kind]
}
