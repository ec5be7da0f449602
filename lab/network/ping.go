package network

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foretick/foretick/internal/table"
)

// maxPings bounds the probes that sequence numbers can imply.
const maxPings = 1_000_000

// A pingLog gathers the lines of one run of ping. Those of Linux and macOS number
// their probes. Windows writes one line for each, in order.
type pingLog struct {
	probes   []probe
	numbered bool
	first    int  // the sequence number of probes[0]
	begun    bool // a heading or a reply has been read

	earliest, latest stamp
	interval         time.Duration // by the summary
}

// A stamp is when a probe was sent, by the time stamp on its reply.
type stamp struct {
	index int
	sent  time.Duration
}

// parsePing reads the output of ping, in any language.
func parsePing(r io.Reader) (*Trace, error) {
	var log pingLog
	if err := table.ReadLines(r, log.read); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(log.probes, func(p probe) bool { return !p.lost }) {
		return nil, errors.New("every probe is lost: no line of ping's output has a time")
	}
	spacing := log.spacing()
	if spacing > maxTraceTime/time.Duration(len(log.probes)) {
		return nil, errors.New("ping's output covers more than the limit of a week")
	}
	for i := range log.probes {
		if log.probes[i].sent = time.Duration(i) * spacing; i > 0 && log.probes[i].lost {
			log.probes[i].oneWay = log.probes[i-1].oneWay
		}
	}
	return &Trace{probes: log.probes, length: time.Duration(len(log.probes)) * spacing}, nil
}

// spacing is the mean time between probes, or ping's default where none is told.
func (l *pingLog) spacing() time.Duration {
	if gaps := l.latest.index - l.earliest.index; gaps > 0 && l.latest.sent > l.earliest.sent {
		return max((l.latest.sent-l.earliest.sent)/time.Duration(gaps), time.Microsecond)
	}
	if l.interval > 0 {
		return l.interval
	}
	return time.Second
}

func (l *pingLog) read(line string) error {
	line = plain(line)
	rtt, answered := replyTime(line)
	sequence, numbered := numberAfter(line, "seq=", "seq ", "icmp_req=")
	switch {
	case rtt > float64(maxDelay.Milliseconds()):
		return fmt.Errorf("the time of %g ms is over the limit of %d ms", rtt, maxDelay.Milliseconds())
	case numbered:
		return l.readNumbered(line, sequence, fromMilliseconds(rtt), answered)
	case l.numbered && strings.HasPrefix(line, "PING"):
		return errors.New("a second run of ping starts here: keep one run in a file")
	case l.numbered:
		return l.readSummary(line)
	case answered || l.begun && isSentence(line):
		l.probes = append(l.probes, probe{oneWay: fromMilliseconds(rtt) / 2, lost: !answered})
	}
	l.begun = l.begun || answered || strings.HasSuffix(line, ":")
	return nil
}

func (l *pingLog) readNumbered(line string, sequence float64, rtt time.Duration, answered bool) error {
	if sequence > maxPings {
		return fmt.Errorf("the sequence number %g is over the limit of %d", sequence, maxPings)
	}
	if !l.numbered {
		*l = pingLog{numbered: true, first: int(sequence)}
	}
	// Sequence numbers wrap at 16 bits.
	index := len(l.probes) + int(int16(int(sequence)-l.first-len(l.probes)))
	if err := l.extend(index + 1); err != nil || !answered || index < 0 || !l.probes[index].lost {
		return err
	}
	l.probes[index] = probe{oneWay: rtt / 2}
	if at, ok := timeStamp(line); ok {
		if l.latest = (stamp{index, at - rtt}); l.earliest == (stamp{}) {
			l.earliest = l.latest
		}
	}
	return nil
}

// readSummary finds the probes lost after the last reply, of which Linux says
// nothing else, and the time that the run took.
func (l *pingLog) readSummary(line string) error {
	if !strings.Contains(line, "packets transmitted") {
		return nil
	}
	sent, _, ok := leadingNumber(line)
	if !ok {
		return errors.New("ping's summary does not start with the number of packets")
	}
	took, isLinux := numberAfter(line, ", time ")
	count := int(min(sent, 2*maxPings)) - l.first
	if isLinux {
		count++ // it numbers from 1
		l.interval = fromMilliseconds(min(took, float64(2*maxTraceTime.Milliseconds())) / max(sent-1, 1))
	}
	return l.extend(count)
}

// extend adds lost probes until there are count.
func (l *pingLog) extend(count int) error {
	if count > maxPings {
		return fmt.Errorf("over the limit of %d probes", maxPings)
	}
	for len(l.probes) < count {
		l.probes = append(l.probes, probe{lost: true})
	}
	return nil
}

// plain undoes what terminals and web pages add to a line: colours, and other spaces.
func plain(line string) string {
	parts := strings.Split(line, "\x1b[")
	for i := 1; i < len(parts); i++ {
		_, parts[i], _ = strings.Cut(parts[i], "m")
	}
	return strings.Join(strings.Fields(strings.Join(parts, "")), " ")
}

// isPing reports whether a line can only be from ping.
func isPing(line string) bool {
	_, answered := replyTime(plain(line))
	return answered || strings.Contains(line, "icmp_seq") || strings.Contains(line, "bytes of data")
}

// replyTime finds a round trip in milliseconds, such as time=12.3 ms or Zeit<1ms.
func replyTime(line string) (float64, bool) {
	for i := range len(line) {
		if line[i] != '=' && line[i] != '<' {
			continue
		}
		ms, unit, ok := leadingNumber(line[i+1:])
		// A unit in another script follows at once on Windows, in any code page.
		if ok && (strings.HasPrefix(strings.TrimPrefix(unit, " "), "ms") || strings.HasPrefix(unit, " мс") || unit >= "\x80") {
			if line[i] == '<' {
				ms /= 2
			}
			return ms, true
		}
	}
	return 0, false
}

// isSentence tells what Windows says of a lost probe from its headings and figures.
// The last two full stops are those of the Chinese and Japanese code pages.
func isSentence(line string) bool {
	return slices.ContainsFunc([]string{".", "。", "\xa1\xa3", "\x81\x42"}, func(stop string) bool { return strings.HasSuffix(line, stop) })
}

// timeStamp reads what -D puts before a line on Linux, or --apple-time on macOS.
func timeStamp(line string) (time.Duration, bool) {
	if rest, ok := strings.CutPrefix(line, "["); ok {
		seconds, rest, ok := leadingNumber(rest)
		return fromMilliseconds(min(seconds, 1<<32) * 1000), ok && strings.HasPrefix(rest, "]")
	}
	word, _, _ := strings.Cut(line, " ")
	clock, err := time.Parse(time.TimeOnly, word)
	return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err == nil
}

func numberAfter(line string, labels ...string) (float64, bool) {
	for _, label := range labels {
		if _, rest, found := strings.Cut(line, label); found {
			n, _, ok := leadingNumber(rest)
			return n, ok
		}
	}
	return 0, false
}

// leadingNumber takes a comma for a decimal point, since ping groups no digits.
func leadingNumber(text string) (n float64, rest string, ok bool) {
	rest = strings.TrimLeft(text, "0123456789.,")
	digits := strings.TrimRight(text[:len(text)-len(rest)], ".,")
	if n, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64); err == nil {
		return n, rest, true
	}
	return 0, text, false
}
