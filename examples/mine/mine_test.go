package mine_test

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/mine"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

const ms = time.Millisecond
const slots, maxHealth = uint16(len(mine.Miner{}.Bag)), 100

var rough = network.Conditions{RTT: 300 * ms, Jitter: 30 * ms, Loss: 0.1}

func newLab(monsters int) *lab.Lab[mine.Input] {
	return lab.New(mine.Game, func() *foretick.Server { return mine.NewRoom(monsters) }, 1)
}

func depth(side foretick.Side) int { return foretick.LevelOf[mine.Cave](side).Depth }

func first[T any](srv *foretick.Server) *T {
	for _, state := range foretick.All[T](srv) {
		return state
	}
	return nil
}

func TestTheRulesTakeAtMost400Lines(t *testing.T) {
	files, _ := filepath.Glob("*.go") // the pattern is well formed
	lines := 0
	for _, file := range files {
		if file == "autopilot.go" || strings.HasSuffix(file, "_test.go") {
			continue
		}
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines += bytes.Count(source, []byte("\n"))
	}
	if lines == 0 || lines > 400 {
		t.Errorf("the rules take %d lines", lines)
	}
}

func TestTheAutopilotKeepsDiggingWithAFullBag(t *testing.T) {
	l := newLab(0)
	p := l.Join(rough, mine.Autopilot(0))
	p.FrameTime = lab.FPS(30)
	dug, cracked := 0, map[[2]int]bool{}
	p.AfterFrame = func() {
		for change := range foretick.ChangedCells[mine.Tile](p.Client) {
			at := [2]int{change.X, change.Y}
			if cracked[at] && change.Value.Item == mine.Floor {
				dug++
			}
			cracked[at] = change.Value.Cracks > 0
		}
	}
	l.Run(5 * time.Second)
	m := first[mine.Miner](l.Server)
	for ; m.Count < slots-100; m.Count++ {
		m.Bag[m.Count] = mine.Brick
	}
	l.Run(2 * time.Second)
	before, fullest := p.Report().Corrections, m.Count
	for range 12 {
		dug = 0
		l.Run(20 * time.Second)
		if fullest = max(fullest, m.Count); dug < 5 {
			t.Fatalf("it dug %d cells in the 20 s up to %v", dug, l.Now())
		}
	}
	if corrections := p.Report().Corrections - before; corrections != 0 || depth(p.Client) < 4 || fullest < slots-2 {
		t.Errorf("%d corrections, depth %d, at most %d items", corrections, depth(p.Client), fullest)
	}
}

// census counts what the map would yield, and what is in bags and chests.
func census(srv *foretick.Server) (counts [mine.Gem + 1]int) {
	for i := range mine.Side * mine.Side {
		if item := foretick.Cell[mine.Tile](srv, i%mine.Side, i/mine.Side).Item; item == mine.Torch {
			counts[item]++
		} else if item != mine.Floor {
			counts[mine.Yield[item]]++
		}
	}
	for _, m := range foretick.All[mine.Miner](srv) {
		for _, item := range m.Bag[:m.Count] {
			counts[item]++
		}
	}
	for _, chest := range foretick.All[mine.Chest](srv) {
		for _, item := range chest.Loot[:chest.Count] {
			counts[item]++
		}
	}
	return counts
}

func TestMinersWhoRaceConserveItemsAndEndEqualToTheServer(t *testing.T) {
	l := newLab(0)
	want := census(l.Server)
	l.Server.OnTick(func(foretick.Tick) { foretick.Single[mine.Match](l.Server).Countdown = 100 }) // stay on this level
	var players []*lab.Player[mine.Input]
	for _, rtt := range []time.Duration{20 * ms, 100 * ms, 250 * ms, 400 * ms} {
		players = append(players, l.Join(network.Conditions{RTT: rtt, Jitter: 30 * ms, Loss: 0.1}, mine.Autopilot(0)))
	}
	l.Run(30 * time.Second)
	for _, p := range players {
		p.Pilot = nil
	}
	l.Run(3 * time.Second)
	if got := census(l.Server); got != want {
		t.Errorf("the items are %v, and were %v", got, want)
	}
	for i, p := range players {
		id, self := foretick.Self[mine.Miner](p.Client)
		m := foretick.Get[mine.Miner](l.Server, id)
		if self.Count == 0 || !slices.Equal(self.Bag[:self.Count], m.Bag[:m.Count]) {
			t.Errorf("player %d has %v, and on the server %v", i, self.Bag[:self.Count], m.Bag[:m.Count])
		}
		if at, differs := differingCell(p.Client, l.Server); differs {
			t.Errorf("player %d has the wrong cell at %v", i, at)
		}
	}
	if players[3].Report().Corrections == 0 {
		t.Error("the slowest player lost no race")
	}
}

func differingCell(c *foretick.Client[mine.Input], srv *foretick.Server) (at [2]int, differs bool) {
	for i := range mine.Side * mine.Side {
		x, y := i%mine.Side, i/mine.Side
		if tile := foretick.Cell[mine.Tile](c, x, y); tile.Item != mine.Bedrock && tile != foretick.Cell[mine.Tile](srv, x, y) {
			return [2]int{x, y}, true
		}
	}
	return at, false
}

// A layout is what a level had when it began.
type layout struct {
	tiles [mine.Side][mine.Side]mine.Item
	doors map[foretick.ID]bool
}

func layoutOf(srv *foretick.Server) *layout {
	l := &layout{doors: map[foretick.ID]bool{}}
	for i := range mine.Side * mine.Side {
		l.tiles[i%mine.Side][i/mine.Side] = foretick.Cell[mine.Tile](srv, i%mine.Side, i/mine.Side).Item
	}
	for id := range foretick.All[mine.Door](srv) {
		l.doors[id] = true
	}
	return l
}

func TestTheStairsChangeTheLevelAndNoFrameMixesTwo(t *testing.T) {
	l := newLab(200)
	layouts := []*layout{layoutOf(l.Server)}
	l.Server.OnTick(func(foretick.Tick) {
		if depth(l.Server) == len(layouts) {
			layouts = append(layouts, layoutOf(l.Server))
		}
	})
	p := l.Join(rough, mine.Autopilot(0))
	drawn := map[[2]int]mine.Item{} // only what no miner can build
	p.AfterFrame = func() {
		for change := range foretick.ChangedCells[mine.Tile](p.Client) {
			delete(drawn, [2]int{change.X, change.Y})
			if change.Value.Item >= mine.Coal {
				drawn[[2]int{change.X, change.Y}] = change.Value.Item
			}
		}
		for at, item := range drawn {
			if layouts[depth(p.Client)].tiles[at[0]][at[1]] != item {
				t.Fatalf("at %v, the cell %v is not of depth %d", l.Now(), at, depth(p.Client))
			}
		}
		for id := range foretick.Seen[mine.Door](p.Client) {
			if !layouts[depth(p.Client)].doors[id] {
				t.Fatalf("at %v, door %d is not of depth %d", l.Now(), id, depth(p.Client))
			}
		}
	}
	for len(layouts) < 3 && l.Now() < 3*time.Minute {
		l.Run(time.Second)
	}
	l.Run(6 * time.Second)
	if score := foretick.SeenSingle[mine.Match](p.Client).Score; depth(p.Client) < 2 || len(drawn) == 0 || score < 500 {
		t.Errorf("depth %d, %d cells of ore, a score of %d", depth(p.Client), len(drawn), score)
	}
}

func TestADoorKeepsMonstersOutAndFaintingIsPredicted(t *testing.T) {
	l := newLab(0)
	var in mine.Input
	p := l.Join(rough, mine.Autopilot(0))
	l.Run(10 * time.Second) // to fill its bag a little
	p.Pilot = func(*foretick.Client[mine.Input], time.Duration) mine.Input { return in }
	l.Run(7 * time.Second)
	start, m := foretick.LevelOf[mine.Cave](l.Server).Start, first[mine.Miner](l.Server)
	if err := foretick.SetCell(l.Server, int(start.X)+4, int(start.Y), mine.Tile{Item: mine.Floor}); err != nil {
		t.Fatal(err)
	}
	foretick.Spawn(l.Server, nil, mine.Monster{Pos: mine.Vec{X: start.X + 4, Y: start.Y}, Health: 3})
	in.Move.X = 1
	l.Run(3 * time.Second)
	if m.Health != maxHealth || int(m.Pos.X) != int(start.X)+2 {
		t.Fatalf("behind a shut door, the miner is at %v with %d health", m.Pos, m.Health)
	}
	held := m.Count
	in = mine.Input{Use: true}
	l.Run(time.Second / 60)
	in.Use = false
	for m.Rest == 0 && l.Now() < time.Minute {
		l.Run(100 * ms)
	}
	l.Run(time.Second)
	if corrections := p.Report().Corrections; m.Pos != start || m.Health != maxHealth || held < 2 || m.Count != held/2 || corrections != 0 {
		t.Errorf("the miner is at %v with %d health and %d of %d items, after %d corrections", m.Pos, m.Health, m.Count, held, corrections)
	}
}

// Run this with GOAMD64=v3, GOARCH=arm64 and GOOS=js GOARCH=wasm too.
func TestABotPlaysTheSameMatchOnEveryCPU(t *testing.T) {
	l, hash, monsters, bitten := newLab(200), fnv.New64a(), 0, false
	foretick.AddBot(l.Server, func(*foretick.Peer) mine.Input {
		second := int(l.Server.Now() / time.Second)
		way := mine.Vec{X: float32(second/4*7%9-4) / 4, Y: float32(second/8*3%5-2) / 2}
		return mine.Input{Move: way, Aim: way, Swing: second%4 != 0, Use: second%4 == 0}
	})
	l.Server.OnTick(func(foretick.Tick) {
		_ = binary.Write(hash, binary.LittleEndian, first[mine.Miner](l.Server).Pos) // a hash takes everything
		bitten = bitten || first[mine.Miner](l.Server).Health < maxHealth
	})
	l.Run(90 * time.Second)
	for _, m := range foretick.All[mine.Monster](l.Server) {
		_ = binary.Write(hash, binary.LittleEndian, m)
		monsters++
	}
	if got, want := hash.Sum64(), uint64(0x523777a9ed7fdc66); got != want || monsters < 198 || !bitten {
		t.Errorf("the match has %d monsters, a bite: %v, and the hash %#x, want %#x", monsters, bitten, got, want)
	}
}
