//go:build unix

package web_test

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/foretick/foretick/internal/tools/webtest"
	"github.com/foretick/foretick/transport"
	"github.com/foretick/foretick/transport/web"
)

const (
	benchClients = 100
	benchTick    = time.Second / 30

	// benchTarget names the variable that makes this binary play the clients.
	benchTarget = "FORETICK_BENCH_TARGET"
)

// BenchmarkServer reports the server's CPU while, 30 times a second, each of
// 100 clients sends 30 bytes and is sent 300. One iteration is one tick. The
// clients are in another process. They send either all at once, as bots do, or
// spread evenly over the tick, as players do.
func BenchmarkServer(b *testing.B) {
	for _, name := range []string{web.WebSocket, web.WebTransport} {
		for _, arrival := range []string{"together", "spread"} {
			b.Run(name+"/"+arrival, func(b *testing.B) { benchmarkServer(b, name, arrival) })
		}
	}
}

func benchmarkServer(b *testing.B, name, arrival string) {
	s := webtest.Serve(b, web.Config{})
	clients := exec.CommandContext(b.Context(), os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkClients$")
	clients.Env = append(os.Environ(), benchTarget+"="+s.URL+" "+name+" "+arrival)
	webtest.Check(b, clients.Start())
	b.Cleanup(func() { _ = clients.Wait() })
	peers := make([]transport.Conn, benchClients)
	for i := range peers {
		peers[i] = s.Await(b)
	}
	for _, peer := range peers {
		webtest.Receive(b, peer)
	}

	ticker := time.NewTicker(benchTick)
	defer ticker.Stop()
	snapshot, messages := webtest.Pattern(300), 0
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		<-ticker.C
		s.Poll()
		for _, peer := range peers {
			received, err := drain(peer)
			webtest.Check(b, err)
			peer.Send(snapshot)
			messages += received + 1
		}
		s.Flush()
	}
	used := (cpuTime(b) - before).Seconds()
	b.ReportMetric(used*1e3/b.Elapsed().Seconds(), "cpu-ms/s")
	b.ReportMetric(used*1e6/float64(messages), "cpu-µs/msg")
	b.ReportMetric(float64(messages)/b.Elapsed().Seconds(), "msgs/s")
}

// BenchmarkClients is the other process of BenchmarkServer.
func BenchmarkClients(b *testing.B) {
	target := strings.Fields(os.Getenv(benchTarget))
	if len(target) == 0 {
		b.Skip("run by BenchmarkServer")
	}
	clients := make([]*web.Conn, benchClients)
	for i := range clients {
		clients[i] = webtest.Dial(b, target[0], web.Only(target[1]))
	}
	input := webtest.Pattern(30)
	for start := time.Now(); ; start = start.Add(benchTick) {
		for i, c := range clients {
			due := start
			if target[2] == "spread" {
				due = start.Add(benchTick * time.Duration(i) / benchClients)
			}
			time.Sleep(time.Until(due))
			if _, err := drain(c); err != nil {
				return
			}
			c.Send(input)
			runtime.Gosched()
		}
	}
}

func drain(c transport.Conn) (count int, err error) {
	for ; ; count++ {
		if packet, _, err := c.Receive(); packet == nil {
			return count, err
		}
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	webtest.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
