package foretick

import (
	"cmp"
	"reflect"
	"time"

	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// Config holds the numbers that a game's server and clients share. The zero
// value of each field is its default.
type Config struct {
	// TickRate is the server's ticks per second, from 10 to 128. The default is 30.
	TickRate int
	// StepsPerTick is how many equal steps a tick has, up to 1,000 per second.
	// The default gives about 120 per second.
	StepsPerTick int
	// SnapshotRate is the snapshots per second, at least 5. It must divide
	// TickRate, which is the default.
	SnapshotRate int
	// Delay fixes the interpolation delay, for which a snapshot waits on a client: up
	// to 1 s, and under MaxRewind. By default it is as short as each link allows.
	Delay time.Duration
	// MaxRewind is the oldest picture that the server rebuilds for a step, up to
	// 2 s. The default is 1 s.
	MaxRewind time.Duration
	// Timeout is the silence that ends a connection. The default is 10 s. With a
	// negative value, silence ends nothing, and a broken connection ends its player at once.
	Timeout time.Duration
}

func (c Config) settings() (s rules.Settings, err error) {
	ticks := cmp.Or(c.TickRate, 30)
	if ticks < 10 || ticks > 128 {
		return s, smallfmt.Errorf("Config.TickRate is %d; it must be from 10 to 128", ticks)
	}
	steps, snapshots := cmp.Or(c.StepsPerTick, (120+ticks/2)/ticks), cmp.Or(c.SnapshotRate, ticks)
	switch {
	case steps < 1 || steps > 1000/ticks:
		return s, smallfmt.Errorf("Config.StepsPerTick is %d; at this TickRate it must be from 1 to %d", steps, 1000/ticks)
	case snapshots < 5 || ticks%snapshots != 0:
		return s, smallfmt.Errorf("Config.SnapshotRate is %d; it must be at least 5, and divide the TickRate of %d", snapshots, ticks)
	case c.Delay < 0 || c.Delay > time.Second:
		return s, smallfmt.Errorf("Config.Delay is %v; it must be from 0 to 1s", c.Delay)
	case c.MaxRewind >= 0 && c.Delay >= cmp.Or(c.MaxRewind, time.Second):
		return s, smallfmt.Errorf("Config.Delay is %v; it must be under MaxRewind, or no picture could be rebuilt", c.Delay)
	case c.MaxRewind < 0 || c.MaxRewind > 2*time.Second:
		return s, smallfmt.Errorf("Config.MaxRewind is %v; it must be from 0 to 2s", c.MaxRewind)
	}
	s.TickRate, s.StepsPerTick, s.TicksPerSnapshot = int64(ticks), int64(steps), int64(ticks/snapshots)
	s.Delay, s.MaxRewind, s.Timeout = c.Delay, cmp.Or(c.MaxRewind, time.Second), cmp.Or(c.Timeout, 10*time.Second)
	return s, nil
}

type gameHandle = inspect.Handle[rules.Game]

// A Game is the rules that a server and its clients share, for players whose
// input is an I. It is immutable, so any number of rooms may use one.
type Game[I any] struct {
	gameHandle
	rules *rules.Game
}

// NewGame describes a game. It panics, naming the field, if a type cannot be
// sent or a tag is wrong.
func NewGame[I any](name string, config Config, kinds ...Kind) *Game[I] {
	game, err := newRules(name, config, reflect.TypeFor[I](), kinds)
	if err != nil {
		panic(smallfmt.Errorf("foretick: game %q: %w", name, err))
	}
	return &Game[I]{inspect.NewHandle(game), game}
}

func newRules(name string, config Config, input reflect.Type, kinds []Kind) (*rules.Game, error) {
	settings, err := config.settings()
	if err != nil {
		return nil, err
	}
	inputPlan, err := schema.NewPlan(input, schema.Input)
	if err != nil {
		return nil, err
	}
	var planned []*rules.Kind
	for _, kind := range flatten(kinds) {
		if inspect.ExtensionOf(&kind) != nil {
			continue
		}
		p, err := kind.plan(input)
		if err != nil {
			return nil, err
		}
		planned = append(planned, p)
	}
	game, err := rules.New(name, settings, inputPlan, planned)
	if err != nil {
		return nil, err
	}
	return game, extend(game, kinds)
}
