package replicate

import (
	"slices"
	"sort"
	"time"

	"github.com/foretick/foretick/internal/snapshot"
)

// A sentSnapshot is the server's record of one snapshot that it sent to one client.
type sentSnapshot struct {
	sendInfo
	own, others runList
	runs        [4]run // the first memory of both lists, kept close for the CPU's cache
}

type sendInfo struct {
	number   int64
	sentAt   time.Duration
	bytes    int
	total    int64  // bytes sent up to and including this snapshot
	parts    uint32 // those that are acknowledged
	quiet    int64  // the client's link.WholeRun.Quiet when it arrived
	leanSpan uint8
	paced    bool
	limited  bool // it left updates out
	whole    bool // the client was up to date on every entity after it
}

// A run is a range of indexes that one packet carried with the same flags.
type run struct {
	first, end int32
	flags      runFlags
	part       uint8
}

// runFlags says how a packet carried a replica: three flags, then its extra delay.
type runFlags uint16

const (
	hasStill runFlags = 1 << iota // the note said when the entity last rested
	hasLeave
	isStale    // see transfer.stale
	extraShift = iota
)

func (f runFlags) extra() int64 { return int64(f >> extraShift) }

// A runList lists the replicas of one table that a snapshot carried, ordered by index.
type runList []run

func (l *runList) add(first, end int32, flags runFlags, part int) {
	if n := len(*l) - 1; n >= 0 {
		if last := &(*l)[n]; last.end == first && last.flags == flags && int(last.part) == part {
			last.end = end
			return
		}
	}
	*l = append(*l, run{first, end, flags, uint8(part)})
}

// set stores a copy of other, with room to spare for the next use.
func (l *runList) set(other runList) {
	if len(other) > cap(*l) {
		*l = slices.Grow(runList(nil), len(other)+len(other)/2+3)
	}
	*l = append((*l)[:0], other...)
}

// find returns the flags of an index and the packet of snapshot n that carried it, or zeros.
func (l runList) find(n int64, index int32) (runFlags, snapshot.PacketID) {
	i := sort.Search(len(l), func(i int) bool { return l[i].end > index })
	if i == len(l) || l[i].first > index {
		return 0, 0
	}
	return l[i].flags, snapshot.NewPacketID(n, int(l[i].part))
}
