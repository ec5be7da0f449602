package foretick_test

import (
	"fmt"
	"time"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/lab"
	"github.com/foretick/foretick/lab/network"
)

type Stack struct {
	Item  uint16
	Count uint8
}

type Hero struct {
	X, Y float32     `net:"position,step=0.01"`
	Bag  [1000]Stack `net:"owner"` // no other player is sent it
}

type Hands struct {
	Slot uint16 `net:"max=999"`
	Eat  bool   `net:"press"`
}

func eat(h *Hero, in Hands, _ *foretick.Step) {
	if stack := &h.Bag[in.Slot]; in.Eat && stack.Count > 0 {
		stack.Count--
	}
}

type Bank struct {
	Used  uint16      `net:"owner"`
	Slots [5000]Stack `net:"owner,len=Used"`
}

func Example_inventory() {
	game := foretick.NewGame[Hands]("bags", foretick.Config{}, foretick.Predicted(eat), foretick.Replicated[Bank]())
	srv := game.NewServer()
	srv.OnJoin(func(p *foretick.Peer) {
		var hero Hero
		for i := range hero.Bag {
			hero.Bag[i] = Stack{Item: uint16(i), Count: 5}
		}
		foretick.Spawn(srv, p, hero)
		foretick.Spawn(srv, p, Bank{Used: 1, Slots: [5000]Stack{{Item: 7, Count: 99}}})
	})

	room := lab.New(game, func() *foretick.Server { return srv }, 1)
	player := room.Join(network.Conditions{RTT: 150 * time.Millisecond, Loss: 0.05}, func(*foretick.Client[Hands], time.Duration) Hands {
		return Hands{Slot: 640, Eat: room.Now() > 2*time.Second}
	})
	room.Run(4 * time.Second)
	_, hero := foretick.Self[Hero](player.Client)
	fmt.Println(hero.Bag[640], hero.Bag[641], player.Client.Stats().Corrections)
	for _, bank := range foretick.Seen[Bank](player.Client) {
		fmt.Println(bank.Slots[:bank.Used])
	}
	// Output:
	// {640 0} {641 5} 0
	// [{7 99}]
}
