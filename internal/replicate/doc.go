// Package replicate decides which entity states each client is sent, writes them into
// snapshots, and decodes them on the client.
//
// On the server, one [Store] keeps the history of every entity, and one [Viewer] per
// client tracks that client's replicas. A history is the stored states of an entity. A
// replica is one client's copy of an entity. For each snapshot the server calls
// Store.Capture, and then Update, Begin and Write on each Viewer. On the client, a
// [Decoder] reads the packets into two [ReceivedTable] values.
//
// The files, by task:
//
//	store changed states           store.go, history.go
//	track a client's replicas      viewer.go, tables.go, table.go, replica.go
//	apply the area of interest     relevance.go, area.go, interest.go, grid.go, rider.go,
//	                               regions.go
//	choose what fits the budget    budget.go, schedule.go, rank.go, candidates.go,
//	                               slowdown.go, require.go, writes.go
//	delta-compress and write       writer.go, coders.go, codes.go
//	send a large state in pieces   transfers.go, transfer.go
//	process acks                   acks.go, sent.go, uncertainty.go
//	rewind for lag compensation    rewind.go, rewind_index.go
//	send a leaving player's state  freeze.go
//	wait while a level loads       suspend.go
//	record to a journal            record.go
//	decode on the client           decoder.go, received.go, staging.go
//
// Times are snapshot numbers unless a comment gives another unit. These terms come from
// docs/internals/protocol.md:
//
//   - A part is one packet of a snapshot. A snapshot is whole if all its parts arrived.
//   - A snapshot is settled once both sides know which of its parts arrived. Only the
//     states of settled snapshots are baselines for delta compression.
//   - A lean snapshot does not repeat the changes that the last two carried.
//   - A paced snapshot gives each entity an extra interpolation delay, because the
//     budget is too small to update all of them in every snapshot.
package replicate
