package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

type labCommand struct {
	gameArgument
	RTT             time.Duration `default:"100ms" help:"Round-trip time. A named network, or a trace of round trips, overrides it."`
	Jitter          time.Duration `help:"Each packet, each way, takes up to this much longer."`
	Reorder         bool          `help:"Let jitter reorder packets."`
	Loss            share         `placeholder:"5%" help:"Share of packets lost, each way."`
	Net             string        `placeholder:"NET" help:"lan, wifi, mobile, satellite or intercontinental; or a recording: NAME.csv, the output of ping, or NAME.up with NAME.down."`
	FPS             float64       `default:"60" help:"Each client's frames per second."`
	Players         int           `default:"1" help:"Number of clients. The report covers the first client."`
	Seconds         *float64      `placeholder:"30" help:"Virtual time to run for. With --net, the default is the length of its trace."`
	Seed            uint64        `default:"1" help:"The same seed gives the same run."`
	Delay           time.Duration `help:"Fix the interpolation delay, which otherwise adapts."`
	NoShove         bool          `help:"In squares, the bot shoves nobody."`
	NoRewind        bool          `help:"In arena, the server judges shots with no lag compensation."`
	Moving          bool          `help:"In arena, the shooters dodge too, so an outage mispredicts them."`
	InterpolateBall bool          `help:"In pitch, clients interpolate the ball in place of predicting it."`
	NoMonsters      bool          `help:"In mine, the caves have no monsters."`
	NoPredict       bool          `help:"Turn prediction off."`
	NoReconcile     bool          `help:"Turn reconciliation off."`
	NoInterpolate   bool          `help:"Turn interpolation off."`
	Frames          string        `placeholder:"FILE" help:"Write what the first player drew, as CSV."`
	Report          string        `placeholder:"FILE" help:"Write a web page with plots of the first player's run."`
	Record          string        `placeholder:"FILE" help:"Record the match, for foretick replay."`
	Explain         bool          `help:"Explain each correction: which fields differed, and why."`
	Check           bool          `help:"Check determinism: run each step again, at once and later, and fail if the result differs."`
	output

	endRecording func() error
}

func (cmd *labCommand) Validate() error {
	const week = 7 * 24 * 3600
	err := errors.Join(within("rtt", cmd.RTT, 0, maxRTT), within("jitter", cmd.Jitter, 0, maxRTT), within("fps", cmd.FPS, 1, 10000),
		within("players", cmd.Players, 1, 10000), within("delay", cmd.Delay, 0, time.Second))
	if cmd.Seconds != nil {
		err = errors.Join(err, within("seconds", *cmd.Seconds, 0.1, week))
	}
	if files := slices.DeleteFunc([]string{cmd.Frames, cmd.Record, cmd.Report}, func(f string) bool { return f == "" }); hasRepeats(files) {
		err = errors.Join(err, errors.New("--frames, --record and --report each need a file of their own"))
	}
	if cmd.Check && cmd.NoReconcile {
		err = errors.Join(err, errors.New("--check needs reconciliation: leave out --no-reconcile"))
	}
	return errors.Join(err, cmd.onlyIn("squares", "no-shove", cmd.NoShove),
		cmd.onlyIn("arena", "no-rewind", cmd.NoRewind), cmd.onlyIn("arena", "moving", cmd.Moving),
		cmd.onlyIn("pitch", "interpolate-ball", cmd.InterpolateBall), cmd.onlyIn("mine", "no-monsters", cmd.NoMonsters))
}

func hasRepeats(paths []string) bool {
	for i, path := range paths {
		paths[i], _ = filepath.Abs(path) // without a working folder, opening it will say so
	}
	slices.Sort(paths)
	return len(slices.Compact(paths)) < len(paths)
}

func (cmd *labCommand) onlyIn(game, flag string, set bool) error {
	if set && cmd.Game != game {
		return fmt.Errorf("--%s is for %s, and does nothing in %s", flag, game, cmd.Game)
	}
	return nil
}

func (cmd *labCommand) Run(c console) error {
	cmd.endRecording = func() error { return nil }
	report, err := cmd.example().lab(cmd)
	if err == nil {
		err = cmd.print(c, report) // even if the recording has failed
	}
	return errors.Join(err, cmd.endRecording())
}

func (cmd *labCommand) network() (conditions network.Conditions, length time.Duration, err error) {
	conditions = network.Conditions{RTT: cmd.RTT, Jitter: cmd.Jitter, Reorder: cmd.Reorder, Loss: float64(cmd.Loss)}
	length = 30 * time.Second
	if cmd.Net != "" {
		loaded, err := network.Load(cmd.Net)
		if err != nil {
			return conditions, 0, err
		}
		conditions.Trace = loaded.Trace
		length = loaded.Trace.Length()
	}
	if cmd.Seconds != nil {
		length = seconds(*cmd.Seconds)
	}
	return conditions, length, conditions.Validate()
}

// A labGame is what the lab command needs of a game.
type labGame[I any] struct {
	game    *foretick.Game[I]
	newRoom func() *foretick.Server
	pilot   func(player int) lab.Pilot[I]
	watch   func(*foretick.Client[I]) // if set, gets each client before its first frame
	// drawn fills the cells of the given columns of --frames.
	columns []string
	drawn   func(c *foretick.Client[I], cells []string)
}

func runLab[I any](cmd *labCommand, g labGame[I]) (report labReport, err error) {
	conditions, length, err := cmd.network()
	if err != nil {
		return report, err
	}
	l := lab.New(g.game, g.newRoom, cmd.Seed)
	l.Server.SetTimeout(0)
	l.Server.MeasureTraffic()
	l.Server.OnJoin(func(p *foretick.Peer) { p.ExpectDelay(cmd.Delay) })
	var first *lab.Player[I]
	for player := range cmd.Players {
		p := l.Join(conditions, g.pilot(player))
		first = cmp.Or(first, p)
		p.FrameTime = lab.FPS(cmd.FPS)
		p.Client.SetTimeout(0)
		p.Client.SetOptions(foretick.Options{
			NoPrediction: cmd.NoPredict, NoReconciliation: cmd.NoReconcile, NoInterpolation: cmd.NoInterpolate, Delay: cmd.Delay,
		})
		if g.watch != nil {
			g.watch(p.Client)
		}
	}
	finish, err := recordFrames(cmd.Frames, l, first, g)
	if err != nil {
		return report, err
	}
	if err := cmd.record(l.Server); err != nil {
		return report, errors.Join(err, finish())
	}
	writePage := recordPage(cmd, first)
	if cmd.Explain {
		l.Explain(func(e lab.Explanation) { report.Explanations = append(report.Explanations, e) })
	}
	if cmd.Check {
		l.Check(func(d *lab.Divergence) { err = d })
	}
	l.Run(length)
	report.Report = first.Report()
	report.Traffic = l.Traffic()
	report.Checked = cmd.Check
	return report, errors.Join(err, first.Err(), finish(), writePage())
}

func decimal(v float32) string { return strconv.FormatFloat(float64(v), 'f', -1, 32) }
