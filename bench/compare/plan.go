package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A side is the program that a job runs.
type side string

const (
	ours   side = "foretick"
	theirs side = "Colyseus"
	goTest side = "go test"
)

// The variants of a case, as they are added to its name.
const (
	split = " split"
	lossy = " at 2% loss"
	mixed = ", mixed links, one core"
)

const (
	crowdName = "crowd"
	arenaName = "arena"
	// scaleTicks keeps ten times case D within a motion file's 10 million rows.
	scaleTicks = 190
	// lossyClients is enough to average over where all clients see the same.
	lossyClients = 10
)

// A motionCase is a motion file, and who watches it.
type motionCase struct {
	name, path      string
	entities, ticks int     // of a generated file
	side            float64 // metres
	clients, radius int
}

// A roomCase is a load of `bench room`. Colyseus has WebSocket alone, so its
// figures for a case are those of the same clients and inputs.
type roomCase struct {
	clients, inputRate int
	transport          string
}

var (
	udpRoom       = roomCase{100, 60, "udp"}
	webSocketRoom = roomCase{100, 60, "websocket"}
	roomCases     = []roomCase{{16, 60, "udp"}, udpRoom, {100, 30, "udp"}, webSocketRoom, {100, 60, "webtransport"}}

	transportNames = map[string]string{"udp": "UDP", "websocket": "WebSocket", "webtransport": "WebTransport"}
)

func (c roomCase) load() string {
	return fmt.Sprintf("%d clients, %d inputs/s", c.clients, c.inputRate)
}
func (c roomCase) name() string { return c.load() + ", " + transportNames[c.transport] }

// A key names what a job measures.
type key struct {
	side side
	name string
}

// A job is one run of one side's benchmark.
type job struct {
	key
	args    []string
	oneCore bool
}

var arenaJob = job{
	key:  key{goTest, arenaName},
	args: strings.Fields("./examples/arena -run ^$ -bench ServerTick/players=10/ticks=128/snapshots=128 -benchtime 2000x"),
}

// A plan is all that is to be measured.
type plan struct {
	files             []motionCase
	runs, roomSeconds int
	quick             bool
}

var motionName = regexp.MustCompile(`\.csv(\.gz)?$`)

func motionFiles(folder string) (files []motionCase, err error) {
	if folder == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if motionName.MatchString(entry.Name()) {
			files = append(files, motionCase{name: "`" + entry.Name() + "`", path: filepath.Join(folder, entry.Name()), clients: 1})
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no motion file: none ends in .csv or .csv.gz", folder)
	}
	return files, nil
}

func walkers(name string, entities, ticks int, side float64, clients, radius int) motionCase {
	return motionCase{name, strings.ReplaceAll(name, " ", "-") + ".csv", entities, ticks, side, clients, radius}
}

// times returns the case with that many times the clients and entities, at the same density.
func (c motionCase) times(name string, factor float64, ticks int) motionCase {
	scale := func(n int) int { return int(math.Round(float64(n) * factor)) }
	return walkers(name, scale(c.entities), ticks, math.Round(c.side*math.Sqrt(factor)), scale(c.clients), c.radius)
}

// standard returns cases A to D, as bench/peers/README.md defines them.
func (p plan) standard() []motionCase {
	cases := []motionCase{
		walkers("A", 16, 1800, 200, 16, 0), walkers("B", 100, 1800, 200, 100, 0),
		walkers("C", 1000, 600, 200, 100, 0), walkers("D", 5000, 300, 1250, 500, 100),
	}
	if p.quick {
		for i, c := range cases {
			cases[i] = c.times(c.name, []float64{1, 0.5, 0.2, 0.04}[i], 60)
		}
	}
	return cases
}

// scaled returns case D, and ten times it, at the same length.
func (p plan) scaled() (once, tenfold motionCase) {
	d := p.standard()[3]
	ticks := min(d.ticks, scaleTicks)
	return d.times("D cut short", 1, ticks), d.times("Ten times D", 10, ticks)
}

func (p plan) generated() []motionCase {
	once, tenfold := p.scaled()
	return append([]motionCase{tenfold, once}, p.standard()...)
}

// crowd returns the clients and seconds of the largest room.
func (p plan) crowd() (clients, seconds int) {
	if p.quick {
		return 100, 2
	}
	return 1000, 60
}

func (c motionCase) job(s side, variant string, flags ...string) job {
	args := []string{"codec", c.path, "--clients", strconv.Itoa(c.clients)}
	if c.radius > 0 {
		args = append(args, "--radius", strconv.Itoa(c.radius))
	}
	return job{key{s, c.name + variant}, append(args, flags...), variant == mixed}
}

// sizeJobs give only sizes, which repeat exactly, so they may run side by side.
func (p plan) sizeJobs() (jobs []job) {
	for _, c := range slices.Backward(slices.Concat(p.files, p.standard())) {
		jobs = append(jobs, c.job(theirs, split, "--split"))
		if c.entities == 0 {
			jobs = append(jobs, c.job(ours, ""), c.job(theirs, ""))
		}
		if c.radius == 0 {
			c.clients = lossyClients
		}
		jobs = append(jobs, c.job(ours, lossy, "--loss", "2%"))
	}
	return jobs
}

// timedJobs run one at a time. The sides take turns, so that a slow spell of the
// machine falls on both.
func (p plan) timedJobs() (jobs []job) {
	for range p.runs {
		for _, c := range p.standard() {
			jobs = append(jobs, c.job(ours, ""), c.job(theirs, ""))
		}
		jobs = append(jobs, p.standard()[3].job(ours, mixed, "--rtt", "30ms..200ms", "--loss", "2%"))
		jobs = append(jobs, arenaJob)
		for _, c := range roomCases {
			args := strings.Fields(fmt.Sprintf("room --clients %d --input-rate %d --seconds %d", c.clients, c.inputRate, p.roomSeconds))
			jobs = append(jobs, job{key: key{ours, c.name()}, args: slices.Concat(args, []string{"--transport", c.transport})})
			if c.transport == udpRoom.transport {
				jobs = append(jobs, job{key: key{theirs, c.load()}, args: args})
			}
		}
	}
	once, tenfold := p.scaled()
	return append(jobs, once.job(ours, ""), tenfold.job(ours, ""), p.crowdJob())
}

// crowdJob has a radius within which each client sees about a tenth of the others.
func (p plan) crowdJob() job {
	clients, seconds := p.crowd()
	args := fmt.Sprintf("room --clients %d --seconds %d --side 500 --radius 95 --input-rate 30", clients, seconds)
	return job{key: key{ours, crowdName}, args: strings.Fields(args)}
}
