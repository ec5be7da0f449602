package bench

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bench/motion"
	"github.com/foretick/foretick/lab/network"
)

const (
	codecFrame = time.Second / 60
	// codecSettling lets the clients' clocks settle before the file starts.
	codecSettling = 2 * time.Second
	// codecPatience bounds the wait for every client to join.
	codecPatience = 5 * time.Minute
	// timedClients is how many clients' frames are timed.
	timedClients = 4
)

// A Mover is an entity of a motion file: in centimetres, and 1024ths of a turn.
type Mover struct {
	X, Y, Z float64 `net:"step=1,position"`
	Yaw     float32 `net:"angle=1024,step=1"`
}

type noInput struct{}

// CodecOptions say how to replicate a motion file.
type CodecOptions struct {
	Clients        int
	MinRTT, MaxRTT time.Duration // the clients are spread evenly between them
	Loss           float64
	Radius         float64 // of interest, in metres; 0 sends everything
}

// A CodecResult is what replicating a motion file cost.
type CodecResult struct {
	Peer           string  `json:"peer"`
	Entities       int     `json:"entities"`
	Ticks          int     `json:"ticks"`
	Clients        int     `json:"clients"`
	ChangedUpdates int64   `json:"changed_updates"`
	PayloadBytes   int64   `json:"payload_bytes"`
	BitsPerUpdate  float64 `json:"bits_per_update"`
	// EncodeUS is all of the server's work in a tick, so QueryUS is always 0.
	EncodeUS float64 `json:"encode_us_per_tick"`
	DecodeUS float64 `json:"decode_us_per_tick"` // all of one client's frames
	QueryUS  float64 `json:"query_us_per_tick"`
	// DrawUS is one client's interpolation of all that it sees.
	DrawUS           float64 `json:"draw_us_per_frame"`
	FieldTypes       string  `json:"field_types"`
	PacketBytes      int64   `json:"packet_bytes"` // with the fixed headers
	SnapshotsChecked int     `json:"snapshots_checked"`
	HeapMiB          float64 `json:"heap_mib"` // of the server and all clients
}

// A codecRun is a server and its clients, in virtual time.
type codecRun struct {
	CodecOptions
	srv     *foretick.Server
	stage   *stage
	checker *checker
	clients []*codecClient
	now     time.Duration

	timing               bool
	encode, decode, draw time.Duration
}

type codecClient struct {
	*foretick.Client[noInput]
	link *network.Link
	next time.Duration // frame
}

// Codec replicates a motion file through a real server and real clients, sending
// every change in every tick, and checks each snapshot that arrives.
func Codec(file *motion.File, options CodecOptions) (CodecResult, error) {
	if options.Radius > 0 && options.Clients > file.Entities {
		return CodecResult{}, fmt.Errorf("a radius needs an entity for each client, and the file has %d", file.Entities)
	}
	r := newCodecRun(file, options)
	if err := r.join(); err != nil {
		return CodecResult{}, err
	}
	before := r.totals()
	r.stage.playing = true
	warmUp := len(file.Frames) / 5
	for tick := range file.Frames {
		r.timing = tick >= warmUp
		if r.tick(); r.checker.err != nil {
			return CodecResult{}, r.checker.err
		}
	}
	result := r.result(before, len(file.Frames)-warmUp)
	r.timing = false
	for end := r.now + r.MaxRTT; r.now <= end; {
		r.tick()
	}
	result.SnapshotsChecked = r.checker.checked
	return result, errors.Join(r.checker.err, r.failure(), r.checker.coverage(options))
}

func newCodecRun(file *motion.File, options CodecOptions) *codecRun {
	config := foretick.Config{TickRate: min(max(file.Rate, 10), 128), Timeout: -1}
	game := foretick.NewGame[noInput]("motion", config, foretick.Replicated[Mover]())
	r := &codecRun{CodecOptions: options, srv: game.NewServer()}
	r.stage = newStage(r.srv, file, options.Radius)
	r.checker = newChecker(r.stage, options.Clients)
	for seat := range options.Clients {
		rtt := options.MinRTT + (options.MaxRTT-options.MinRTT)*time.Duration(seat)/time.Duration(max(1, options.Clients-1))
		link := network.NewLink(network.Conditions{RTT: rtt, Loss: options.Loss}, uint64(seat+1), func() time.Duration { return r.now })
		c := &codecClient{game.NewClient(link.Client()), link, codecFrame * time.Duration(seat%16) / 16}
		c.OnSnapshot(func(tick int64) { r.decode -= r.timed(seat, func() { r.checker.check(seat, tick, c.Raw()) }) })
		r.srv.Accept(link.Server())
		r.clients = append(r.clients, c)
	}
	return r
}

func (r *codecRun) join() error {
	for _, c := range r.clients {
		for !c.Playing() {
			if r.tick(); r.now > codecPatience {
				return errors.Join(errors.New("a client could not join over this link"), r.failure())
			}
		}
		peer := r.srv.Peer(c.ID())
		peer.SetBudget(0)
		r.stage.peers = append(r.stage.peers, peer)
	}
	for end := r.now + codecSettling; r.now < end; {
		r.tick()
	}
	return nil
}

// tick runs each client up to the next tick, and then that. Links are
// independent, so time may go back between one client and the next.
func (r *codecRun) tick() {
	due := r.srv.Now() + r.srv.UntilTick()
	for seat, c := range r.clients {
		for ; c.next < due; c.next += codecFrame {
			r.now = c.next
			spent := r.timed(seat, func() { c.Frame(codecFrame, noInput{}) })
			r.decode += spent
		}
	}
	if r.timing {
		r.draw += r.timed(0, func() {
			for _, m := range foretick.Seen[Mover](r.clients[0]) {
				r.checker.sink += m.X
			}
		})
	}
	r.now = due
	r.encode += r.timed(0, func() { r.srv.Advance(due - r.srv.Now()) })
}

// timed returns how long work took, if that is being measured for the seat.
func (r *codecRun) timed(seat int, work func()) time.Duration {
	if !r.timing || seat%r.timedStride() != 0 {
		work()
		return 0
	}
	start := time.Now()
	work()
	return time.Since(start)
}

func (r *codecRun) timedStride() int { return (r.Clients + timedClients - 1) / timedClients }

func (r *codecRun) totals() (t CodecResult) {
	for seat, p := range r.stage.peers {
		stats := p.Stats()
		t.ChangedUpdates += stats.Updates
		t.PayloadBytes += stats.PayloadBytes
		t.PacketBytes += int64(r.clients[seat].link.Counts(network.Down).Bytes)
	}
	return t
}

func (r *codecRun) result(before CodecResult, timedTicks int) CodecResult {
	t, file := r.totals(), r.stage.file
	t.ChangedUpdates, t.PayloadBytes, t.PacketBytes = t.ChangedUpdates-before.ChangedUpdates, t.PayloadBytes-before.PayloadBytes, t.PacketBytes-before.PacketBytes
	t.Peer, t.Entities, t.Ticks, t.Clients = "foretick", file.Entities, len(file.Frames), r.Clients
	t.FieldTypes = "x:step=1cm y:step=1cm z:step=1cm yaw:angle/1024"
	t.BitsPerUpdate = round(8*float64(t.PayloadBytes)/float64(max(t.ChangedUpdates, 1)), 2)
	perTick := func(d time.Duration) float64 { return round(d.Seconds()*1e6/float64(timedTicks), 1) }
	t.EncodeUS, t.DrawUS = perTick(r.encode), perTick(r.draw)
	t.DecodeUS = perTick(r.decode / time.Duration((r.Clients+r.timedStride()-1)/r.timedStride()))
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	t.HeapMiB = round(float64(memory.HeapAlloc)/(1<<20), 1)
	return t
}

func (r *codecRun) failure() error {
	for seat, c := range r.clients {
		if c.Err() != nil {
			return fmt.Errorf("client %d: %w", seat, c.Err())
		}
	}
	return nil
}

// String returns the result as a few lines of text.
func (r CodecResult) String() string {
	return fmt.Sprintf(`%d entities, %d ticks, %d clients; %d snapshots checked
bits an update  %.2f (%d updates in %d bytes; %d with headers)
server          %.1f µs a tick
one client      %.1f µs a tick to decode, %.1f µs a frame to draw`,
		r.Entities, r.Ticks, r.Clients, r.SnapshotsChecked, r.BitsPerUpdate, r.ChangedUpdates, r.PayloadBytes, r.PacketBytes,
		r.EncodeUS, r.DecodeUS, r.DrawUS)
}
