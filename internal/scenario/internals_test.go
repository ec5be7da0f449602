package scenario

import (
	"time"

	"github.com/foretick/foretick/internal/bits"
	"github.com/foretick/foretick/internal/command"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/link"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/snapshot"
	"github.com/foretick/foretick/internal/view"
	"github.com/foretick/foretick/transport"
)

// This file holds every access to a client's internals, and what the scenarios
// know of the layout of a packet.

func (c cave) rules() *rules.Game { return inspect.Room(c.Server).Game }

func (p *player) rules() *rules.Game { return inspect.Client(p.Client).Game }

// nextStep returns the next step that the client will predict.
func (p *player) nextStep() int64 { return inspect.Client(p.Client).Prediction.Own.Next }

// view returns the view that the client last drew, which its next command carries.
// A test may change it.
func (p *player) view() *view.View { return &inspect.Client(p.Client).Display.Scene.Others.View }

// inputPacket returns a packet of the given commands, which acknowledges the
// snapshot of the player's view.
func (p *player) inputPacket(number int64, commands *command.ClientQueue, roundTrip time.Duration) []byte {
	const packetType, numberBits = 4, 24
	var w bits.Writer
	w.Write(packetType, 8)
	w.Write(uint64(number), numberBits)
	acks := link.NewAckWindow(p.rules().History, p.view().Snapshot)
	acks.Add(snapshot.NewPacketID(p.view().Snapshot, 0), true)
	acks.Write(&w)
	w.Write(snapshot.Unknown, 8)
	w.Write(0, 3) // nothing for the streams, not leaving, and no audit
	commands.Write(&w, 8*transport.MaxPacket, command.Redundancy{Copies: command.MaxCopies, Early: roundTrip})
	return w.AppendTo(nil)
}

// snapshotHeader returns the zero header unless the packet is a snapshot.
func snapshotHeader(packet []byte) snapshot.Header {
	header, _, _ := snapshot.ParseHeader(packet)
	return header
}

// snapshotTick returns the tick of a packet at the usual rates, or 0 unless it is a snapshot.
func snapshotTick(packet []byte) int64 { return int64(snapshotHeader(packet).Number) * 3 }
