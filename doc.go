// Package foretick is netcode for multiplayer games with an authoritative
// server. A game gives it plain structs and a step function, and gets
// prediction, reconciliation, interpolation, lag compensation and small
// snapshots.
//
// [NewGame] describes a game once, for both sides. Its [Server] holds the
// entities ([Spawn], [Get], [All]) and is driven by [Server.Advance]. Its
// [Client] is driven by [Client.Frame], and draws what [Seen] yields. A
// predicted kind's step function runs on both, with a [Step] that can look at
// what the player saw ([Seen], [Near], [Along]), read and change the world as
// it is now ([Present], [Edit], [Cell], [SetCell]), [Emit] events and [Launch]
// entities.
//
// Nothing here blocks, reads a clock or starts a goroutine, and a Server or a
// Client belongs to one goroutine. Package host runs a server in real time, and
// package lab runs a server and its clients in virtual time.
//
// Mistakes in a game's own code, such as a bad tag or a type that was not
// registered, panic with a message that says what to change. Nothing that comes
// from the network does.
package foretick
