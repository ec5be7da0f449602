// Package faults holds only tests. Each puts a whole game through one of the
// faults that netcode is known for, in virtual time: bad clocks, lost inputs,
// corrections, teleports, crowded snapshots, rewound shots and cheating clients.
//
// Most run at several frame rates, each from its own seed. To try more seeds:
//
//	go test ./internal/faults -rounds 20
package faults
