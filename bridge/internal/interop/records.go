package interop

import (
	"time"

	"github.com/foretick/foretick"
)

// The bridge's own values. Their fields are named as the page sees them, and
// their times are in milliseconds.
var (
	requests    = packerFor[request]()
	optionSets  = packerFor[options]()
	statuses    = packerFor[status]()
	outcomes    = packerFor[outcome]()
	corrections = packerFor[correction]()
)

// Where a frame's input comes from.
const (
	fromPage = iota
	fromPilot
	neutral
)

type request struct {
	dt     float64
	source uint8
	raw    bool
}

type options struct {
	noPrediction, noReconciliation, noInterpolation, noEasing, linear bool
	delay                                                             float64
}

func optionsOf(o foretick.Options) options {
	return options{o.NoPrediction, o.NoReconciliation, o.NoInterpolation, o.NoEasing, o.Linear, milliseconds(o.Delay)}
}

func (o options) core() foretick.Options {
	return foretick.Options{
		NoPrediction: o.noPrediction, NoReconciliation: o.noReconciliation, NoInterpolation: o.noInterpolation,
		NoEasing: o.noEasing, Linear: o.linear, Delay: min(Duration(o.delay), time.Second),
	}
}

type status struct {
	playing, ended bool
	id             foretick.PeerID
	following      foretick.ID
	shown          float64
	stats          stats
	loading        bool
	progress       float64
	newLevel       int // the address of the level's data, in the first frame that has it
}

type stats struct {
	roundTrip, delay, margin, loss                                       float64
	inputs, unconfirmed, corrections                                     int
	lastCorrection, largestCorrection                                    float64
	snapshots, snapshotsLost, packetsUp, packetsDown, bytesUp, bytesDown int
	rate                                                                 float64
	limited                                                              bool
}

func statsOf(s foretick.Stats) stats {
	return stats{
		milliseconds(s.RoundTrip), milliseconds(s.Delay), milliseconds(s.Margin), s.Loss,
		int(s.Inputs), s.Unconfirmed, int(s.Corrections), s.LastCorrection, s.LargestCorrection,
		int(s.Snapshots), int(s.SnapshotsLost), int(s.PacketsUp), int(s.PacketsDown), int(s.BytesUp), int(s.BytesDown),
		s.Rate, s.Limited,
	}
}

type outcome struct {
	status        uint8
	wasForeseen   bool
	step, ordinal int
}

type correction struct {
	step                     int
	entity                   foretick.ID
	field, predicted, server string `net:"maxlen=65536"`
	size                     float64
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// Duration converts a page's milliseconds. What is negative or NaN gives 0.
func Duration(ms float64) time.Duration {
	const most = 1e12 // 30 years, far short of overflow
	if !(ms > 0) {
		return 0
	}
	return time.Duration(min(ms, most) * float64(time.Millisecond))
}
