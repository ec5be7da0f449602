package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/journal"
)

// A Summary says what a recording holds. Its times are seconds on the room's clock.
type Summary struct {
	Labels
	Format   int     `json:"format"`
	Seconds  float64 `json:"seconds"`
	Ticks    int64   `json:"ticks"`
	TickRate int64   `json:"tick_rate"`
	Bytes    int64   `json:"bytes"`
	// Complete is false if the file was cut off. Seconds is then what was recovered,
	// and BytesLost what is left of the second after it.
	Complete  bool  `json:"complete"`
	BytesLost int64 `json:"bytes_lost"`

	Players  []Player               `json:"players"`
	Entities map[string]int64       `json:"entities"` // how many of each kind have lived
	Events   map[string]EventCounts `json:"events"`
	// Regions says, for each grid, in how many of its regions a cell has been set.
	Regions map[string]int64 `json:"regions,omitempty"`
}

// A Player is one stay in the room. Its Name and Reason may be a player's own text.
type Player struct {
	ID     foretick.PeerID `json:"id"`
	Name   string          `json:"name,omitempty"` // from its ticket
	Bot    bool            `json:"bot,omitempty"`
	Joined float64         `json:"joined"`
	Left   float64         `json:"left"`             // or the recording's end
	Reason string          `json:"reason,omitempty"` // for which it left

	Commands int64 `json:"commands"`
	Late     int64 `json:"late"` // of those
	Messages int64 `json:"messages"`
}

// EventCounts says what the server did with the events of one kind.
type EventCounts struct {
	Confirmed int64 `json:"confirmed"`
	Refused   int64 `json:"refused"`
	Announced int64 `json:"announced"`
	Clamped   int64 `json:"clamped"` // emitted by a step whose view failed validation
}

// Summary reads the whole recording.
func (r *Recording) Summary() (Summary, error) {
	s := summarizer{world: newWorld(&r.header), Summary: Summary{
		Labels: r.Labels(), Format: r.header.format, Seconds: r.Duration().Seconds(), Ticks: r.last().tick, TickRate: r.header.TickRate,
		Bytes: r.size, Complete: r.Complete(), BytesLost: r.size - r.whole,
		Players: []Player{}, Entities: map[string]int64{}, Events: map[string]EventCounts{},
	}}
	err := r.each(s.apply)
	return s.Summary, err
}

type summarizer struct {
	Summary
	world *world
	now   time.Duration
	words int // of memory, for the players
}

func (s *summarizer) apply(r journal.Record) error {
	isNew := r.Type == journal.Entity && s.world.entities[r.Key] == nil
	if err := s.world.apply(r); err != nil {
		return err
	}
	switch r.Type {
	case journal.Advance:
		s.now = time.Duration(r.Fields[0]).Round(time.Millisecond)
	case journal.Tick:
		s.world.clearChanges()
	case journal.Entity:
		s.countEntity(s.world.header.kind(r.Fields[0]), isNew)
	case journal.Event:
		return s.count(r.EventInfo())
	case journal.Join, journal.End, journal.Command, journal.Received:
		return s.applyPlayer(r)
	}
	return nil
}

func (s *summarizer) countEntity(kind *typeInfo, isNew bool) {
	if !kind.isGrid() {
		s.Entities[kind.Name] += journal.Flag(isNew)
		return
	}
	if s.Regions == nil {
		s.Regions = map[string]int64{}
	}
	s.Regions[kind.Name] += journal.Flag(isNew)
}

func (s *summarizer) count(h journal.EventInfo) error {
	kind := s.world.header.kind(h.Kind)
	if kind == nil {
		return errDamaged
	}
	counts := s.Events[kind.Name]
	counts.Confirmed += journal.Flag(h.Verdict == journal.Confirmed)
	counts.Refused += journal.Flag(h.Verdict == journal.Refused)
	counts.Announced += journal.Flag(h.Verdict == journal.Announced)
	counts.Clamped += journal.Flag(h.Verdict != journal.Announced && h.Clamped)
	s.Events[kind.Name] = counts
	return nil
}

func (s *summarizer) applyPlayer(r journal.Record) error {
	now := min(s.now.Seconds(), s.Seconds)
	if r.Type == journal.Join && r.Key == int64(len(s.Players))+1 {
		j := r.JoinInfo()
		s.Players = append(s.Players, Player{ID: foretick.PeerID(r.Key), Name: j.Name, Bot: j.Bot, Joined: now, Left: s.Seconds})
	}
	if r.Key < 1 || r.Key > int64(len(s.Players)) {
		return errDamaged
	}
	p := &s.Players[r.Key-1]
	switch r.Type {
	case journal.Command:
		p.Commands++
		p.Late += journal.Flag(r.CommandInfo().Late)
		return nil
	case journal.Received:
		p.Messages++
		return nil
	case journal.End:
		p.Left, p.Reason = now, r.EndInfo().Text
	}
	s.words += entityWords + len(r.Fields)
	if s.words > maxHeld {
		return oversized("its players")
	}
	return nil
}

// String lays the summary out for a terminal. It quotes all text that came from the file.
func (s Summary) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	line := func(format string, args ...any) { _, _ = fmt.Fprintf(w, format+"\n", args...) } // a Builder takes everything
	line("game\t%q", s.Game)
	if s.Room != "" {
		line("room\t%q", s.Room)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Notes)) {
		line("note\t%q: %q", key, s.Notes[key])
	}
	line("started\t%s", s.Started.Format(time.RFC3339))
	line("length\t%.2f s, %d ticks at %d a second", s.Seconds, s.Ticks, s.TickRate)
	line("file\tformat %d, %d bytes", s.Format, s.Bytes)
	if !s.Complete {
		line("cut off\trecovered %.2f s; %d bytes after that are lost", s.Seconds, s.BytesLost)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Entities)) {
		line("entities\t%d %q", s.Entities[name], name)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Regions)) {
		line("grid\t%q: cells set in %d regions", name, s.Regions[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.Events)) {
		c := s.Events[name]
		line("events\t%q: %d confirmed, %d refused, %d announced; %d on a clamped view", name, c.Confirmed, c.Refused, c.Announced, c.Clamped)
	}
	for _, p := range s.Players {
		line("player %d\t%s", p.ID, p.describe())
	}
	_ = w.Flush()
	return strings.TrimSuffix(b.String(), "\n")
}

func (p Player) describe() string {
	text := fmt.Sprintf("from %.2f to %.2f s", p.Joined, p.Left)
	if p.Name != "" {
		text = fmt.Sprintf("%q, %s", p.Name, text)
	}
	if p.Bot {
		text += ", a bot"
	} else {
		text += fmt.Sprintf(", %d commands (%d late), %d messages", p.Commands, p.Late, p.Messages)
	}
	if p.Reason != "" {
		text += fmt.Sprintf("; left: %q", p.Reason)
	}
	return text
}
