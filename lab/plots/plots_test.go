package plots_test

import (
	"strings"
	"testing"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/examples/squares"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
	"github.com/foretick/foretick/lab/plots"
)

func expectPage(t *testing.T, r *plots.Recording, about string, charts int, parts ...string) string {
	t.Helper()
	var out strings.Builder
	if err := r.WriteHTML(&out, about); err != nil {
		t.Fatal(err)
	}
	page := out.String()
	if got := strings.Count(page, "<svg"); got != charts {
		t.Errorf("the page has %d plots, want %d", got, charts)
	}
	for _, part := range parts {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %q", part)
		}
	}
	return page
}

func TestThePageHasFourPlots(t *testing.T) {
	var recording *plots.Recording
	trial := lab.Trial[squares.Input]{
		Game: squares.Game, NewRoom: squares.NewRoom, Players: 1,
		Pilot: func(seat int) lab.Pilot[squares.Input] { return squares.Autopilot(seat) },
		Setup: func(p *lab.Player[squares.Input]) { recording = plots.Record(p) },
	}
	result, err := trial.Run("wifi")
	if err != nil {
		t.Fatal(err)
	}
	page := expectPage(t, recording, "on Wi-Fi", 4, "on Wi-Fi", ">Player.Y</text>", ">Bot.X</text>", ">a rule of the server</text>")
	if rows := strings.Count(page, "<td>OnTick changed Player."); int64(rows) != result.Corrections {
		t.Errorf("the page lists %d of %d corrections", rows, result.Corrections)
	}
}

func TestNamesAndValuesStayText(t *testing.T) {
	const markup = "<script>x</script>"
	type Input struct{ Go bool }
	type Sign struct {
		Text string `net:"maxlen=30"`
		Tall float32
	}
	game := foretick.NewGame[Input](markup, foretick.Config{}, foretick.Predicted(func(*Sign, Input, *foretick.Step) {}))
	l := lab.New(game, game.NewServer, 1)
	p := l.Join(network.Conditions{}, nil)
	recording := plots.Record(p)
	expectPage(t, recording, "", 0, "No snapshot arrived", "Nothing was sent")

	l.Run(time.Second)
	id := foretick.Spawn(l.Server, p.Peer(), Sign{})
	l.Run(time.Second)
	foretick.Get[Sign](l.Server, id).Text = markup
	l.Run(time.Second)
	if page := expectPage(t, recording, markup, 4, "<h1>&lt;script&gt;", "<td>&#34;&lt;script&gt;"); strings.Contains(page, "<script") {
		t.Error("the page has a script")
	}
}
