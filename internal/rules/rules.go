// Package rules holds what the server and the clients of a game agree on: its
// rates, its input and its kinds.
//
// A [Kind] is one struct type that the game registered: an entity, an event or a message.
// [New] checks the kinds and builds a [Game], whose Lines the handshake compares. Package
// schema describes the fields of each kind.
package rules

import (
	"cmp"
	"reflect"
	"slices"
	"time"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/clock"
	"github.com/foretick/foretick/internal/delta"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// Limits on the size of one value on the wire, in bytes.
const (
	MaxInput   = 256
	MaxEvent   = 512
	MaxMessage = 66 << 10
)

// historyBeyondRewind is how much further back than a view its samples may lie:
// an entity's extra delay, the longest gap that is blended, and a snapshot interval for each.
const historyBeyondRewind = 3200 * time.Millisecond

// A Kind is one registered struct type.
// Use says whether it is an entity, and whether that is predicted. Of predicted kinds, an
// ownerless one is Shared and has a Step, and a member is Shared and has a Group.
type Kind struct {
	*schema.Plan
	Index    int
	Step     func(state, input unsafe.Pointer, step any) // of a predicted kind
	Copy     func(to, from unsafe.Pointer)
	Priority float32
	Always   bool        // relevant wherever it is
	Single   bool        // the server has exactly one
	Shared   bool        // every client that knows one may predict it
	IDWords  []int       // the words of its public layout that hold the id of an entity
	Group    *Group      // the group that steps it, if it has no Step
	Editable bool        // steps may change its entities, although it is replicated
	Grid     *cells.Grid // set if its entities are the regions of a grid
}

// A Group is one step function over the entities of several kinds.
type Group struct {
	Step func(step any)
}

// IsEntity reports whether the kind is state, not an event or a message.
func (k *Kind) IsEntity() bool { return k.Use == schema.Replicated || k.Use == schema.Predicted }

// LayoutID numbers the distinct layouts of a game's kinds.
func (k *Kind) LayoutID(level schema.Level) int {
	return k.Index*int(schema.Levels) + slices.Index(k.Layouts[:], k.Layouts[level])
}

// Settings are a game's rates and time limits.
type Settings struct {
	clock.Rates
	Delay     time.Duration // the interpolation delay; 0 adapts it to the link
	MaxRewind time.Duration
	Timeout   time.Duration // 0 or less: none
}

// A Game is the checked definition of a game. It is immutable.
type Game struct {
	Settings
	Name    string
	Input   *schema.Plan
	Kinds   []*Kind // sorted by name
	Groups  []*Group
	Grids   []*cells.Grid
	Edits   bool       // some kind is Editable
	Level   *LevelType // nil in a game that has none
	Locals  []Local
	Shares  bool          // some kind is Shared
	Rides   bool          // some kind has a field tagged rides
	Wide    bool          // some entity has a wide layout: see delta.IsWide
	Lines   []string      // everything that both sides must agree on
	History int64         // snapshots that both sides can look back over
	Codes   []*delta.Code // the starting compression code of each layout, by LayoutID
}

// New checks the parts of a game and puts them together.
func New(name string, settings Settings, input *schema.Plan, kinds []*Kind) (*Game, error) {
	g := &Game{Settings: settings, Name: name, Input: input, Kinds: kinds}
	g.History = g.Snapshots(g.MaxRewind + historyBeyondRewind)
	g.Codes = make([]*delta.Code, len(kinds)*int(schema.Levels))
	slices.SortStableFunc(kinds, func(a, b *Kind) int { return cmp.Compare(a.Name, b.Name) })
	g.Lines = append(g.Lines, smallfmt.Sprintf("game %q", name),
		smallfmt.Sprintf("%d ticks a second, %d steps a tick, a snapshot every %d", g.TickRate, g.StepsPerTick, g.TicksPerSnapshot),
		smallfmt.Sprintf("MaxRewind %v", g.MaxRewind))
	g.Lines = append(g.Lines, input.Lines...)
	if n := input.Layouts[schema.Public].MaxWritten(); n > MaxInput {
		return nil, smallfmt.Errorf("the input %s takes up to %d bytes, over the limit of %d; send the rest as a message", input.Name, n, MaxInput)
	}
	for i, kind := range kinds {
		if i > 0 && kinds[i-1].Name == kind.Name {
			return nil, smallfmt.Errorf("two kinds are named %s; register each type once, under a name of its own", kind.Name)
		}
		kind.Index = i
		if err := g.add(kind); err != nil {
			return nil, err
		}
	}
	return g, nil
}

var useNames = map[schema.Use]string{
	schema.Replicated: "Replicated", schema.Predicted: "Predicted", schema.Event: "Event", schema.Message: "Message",
}

func (g *Game) add(kind *Kind) error {
	if err := g.share(kind); err != nil {
		return err
	}
	if err := g.addGrid(kind); err != nil {
		return err
	}
	g.Rides = g.Rides || kind.Rides != nil
	g.Edits = g.Edits || kind.Editable
	g.Lines = append(append(g.Lines, g.Role(kind)+" "+kind.Name), kind.Lines...)
	size, limit := kind.Layouts[schema.Public].MaxWritten(), MaxMessage
	if kind.Use == schema.Event {
		limit = MaxEvent
	}
	if kind.IsEntity() {
		size, limit = kind.Bytes(), schema.MaxState
	}
	if size > limit {
		return smallfmt.Errorf("%s is too big: it takes up to %d bytes, and the limit for a kind that is registered as %s is %d; split it, or narrow its fields", kind.Name, size, g.Role(kind), limit)
	}
	g.addCodes(kind)
	return nil
}

func (g *Game) share(kind *Kind) error {
	if !kind.Shared {
		return nil
	}
	if leaf := kind.Private(); leaf != nil {
		return smallfmt.Errorf("%s: every client that predicts a %s needs all of it, so no field can be owner or secret", leaf.Name, kind.Name)
	}
	g.Shares = true
	if kind.Group != nil {
		kind.Relay(g.Input.Layouts[schema.Public])
		if !slices.Contains(g.Groups, kind.Group) {
			g.Groups = append(g.Groups, kind.Group)
		}
	}
	return nil
}

// Role returns how a kind was registered.
func (g *Game) Role(kind *Kind) string {
	switch {
	case kind.Single && kind.Editable:
		return "EditableSingleton"
	case kind.Single:
		return "Singleton"
	case kind.Grid != nil:
		return "Grid of " + kind.Grid.String()
	case kind.Editable:
		return "Editable"
	case kind.Group != nil:
		return smallfmt.Sprintf("Member of group %d", slices.Index(g.Groups, kind.Group)+1)
	case kind.Shared:
		return "Ownerless"
	}
	return useNames[kind.Use]
}

// IsBase reports whether other entities can ride on those of the kind.
func (k *Kind) IsBase() bool { return k.Shared && k.Group == nil && k.Rides == nil && len(k.Axes) > 0 }

// addCodes makes the starting codes of an entity kind.
func (g *Game) addCodes(kind *Kind) {
	for level, layout := range kind.Layouts {
		if !kind.IsEntity() || schema.Level(level) == schema.Exact && kind.Use != schema.Predicted {
			break
		}
		g.Wide = g.Wide || delta.IsWide(layout.Words)
		if id := kind.LayoutID(schema.Level(level)); g.Codes[id] == nil {
			g.Codes[id] = delta.NewCode(layout.Fields)
		}
	}
}

// KindAt returns the kind with an index, or nil.
func (g *Game) KindAt(index int64) *Kind {
	if uint64(index) >= uint64(len(g.Kinds)) {
		return nil
	}
	return g.Kinds[index]
}

// Layout returns the layout with the given LayoutID.
func (g *Game) Layout(id int) *schema.Layout {
	return g.Kinds[id/int(schema.Levels)].Layouts[id%int(schema.Levels)]
}

// SingleID returns the id of a singleton. A server spawns them first, in order.
func (g *Game) SingleID(kind *Kind) (id uint64) {
	for _, k := range g.Kinds[:kind.Index+1] {
		if k.Single {
			id++
		}
	}
	return id
}

// Entity returns the entity kind of type t. It panics if there is none.
func (g *Game) Entity(t reflect.Type) *Kind {
	if kind := g.find(t); kind != nil && kind.IsEntity() {
		return kind
	}
	panic(smallfmt.Sprintf("foretick: %v is not an entity kind of this game; pass foretick.Replicated[%s]() or foretick.Predicted(step) to NewGame, or use Ownerless or Group", t, t.Name()))
}

// KindFor returns the kind of type t. It panics unless that has the given use.
func (g *Game) KindFor(t reflect.Type, use schema.Use) *Kind {
	if kind := g.find(t); kind != nil && kind.Use == use {
		return kind
	}
	panic(smallfmt.Sprintf("foretick: %v is not registered as %s in this game; pass foretick.%s[%s] to NewGame", t, useNames[use], useNames[use], t.Name()))
}

func (g *Game) find(t reflect.Type) *Kind {
	for _, kind := range g.Kinds {
		if kind.Type == t {
			return kind
		}
	}
	return nil
}

// Scratch holds one value of each kind, by index, to pass values between the
// typed API and the core without allocating.
type Scratch []unsafe.Pointer

// NewScratch returns scratch memory for one goroutine.
func (g *Game) NewScratch() Scratch {
	scratch := make(Scratch, len(g.Kinds))
	for i, kind := range g.Kinds {
		scratch[i] = kind.New()
	}
	return scratch
}
