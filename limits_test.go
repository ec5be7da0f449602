package foretick_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
)

func TestLimitsPastTwoToThe53AreKept(t *testing.T) {
	type V struct {
		I int64  `net:"min=-1e18,max=1e18"`
		U uint64 `net:"min=0"`
	}
	arrives(t, [2]V{{1e17, 1 << 62}, {1e17, 1 << 62}}, [2]V{{-2e18, 0}, {-1e18, 0}})
}

func TestTheLargestInputNeedsNoCorrection(t *testing.T) {
	type Wide struct{ Words [32]uint64 }
	type Sum struct{ Total uint64 }
	game := foretick.NewGame[Wide]("wide", foretick.Config{}, foretick.Predicted(func(s *Sum, in Wide, _ *foretick.Step) { s.Total += in.Words[31] }))
	for _, fps := range []float64{60, 144} {
		l, d := lab.New(game, game.NewServer, 1), newDice(1)
		l.Server.OnJoin(func(p *foretick.Peer) { foretick.Spawn(l.Server, p, Sum{}) })
		p := l.Join(steady, func(*foretick.Client[Wide], time.Duration) (in Wide) {
			for i := range in.Words {
				in.Words[i] = d.Uint64()
			}
			return in
		})
		p.FrameTime = lab.FPS(fps)
		l.Run(5 * time.Second)
		report := p.Report()
		equal(t, fmt.Sprint("corrections and expired inputs at ", fps), [2]int64{report.Corrections, report.InputsExpired}, [2]int64{})
		between(t, "inputs in flight", report.InputsInFlight, 1, 30)
	}
}
