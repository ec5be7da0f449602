// Package replay records a room to a file, and reads such files.
//
// A recording holds the game's schema, the exact state of every entity at every
// tick, and each player's commands, views and what reached it. With no game code
// it can be summed up, or exported as motion. With the game's types, [Play] shows it
// through an ordinary client, as any one player saw it. With the room's code,
// [Recording.Resimulate] runs it again and finds the first tick that differs.
//
// A recording has all that the server knew, secret fields and chat included, but
// no ticket, key or resume secret.
package replay
