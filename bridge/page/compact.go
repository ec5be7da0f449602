package page

import (
	"encoding/binary"
	"errors"
	"slices"
)

const (
	wasmHeaderSize = 8
	dataSection    = 11
	i32Const, end  = 0x41, 0x0b
	// maxData bounds a program's static memory, far above any that a page would load.
	maxData = 1 << 28
)

var errWasm = errors.New("the wasm is not laid out as Go's linker does it")

// compact joins a module's data segments into one. The linker cuts its data at
// every run of zeros, and the tens of thousands of addresses that this takes
// compress far worse than the zeros: by about 100 KB.
func compact(wasm []byte) ([]byte, error) {
	in := &wasmReader{rest: wasm}
	out := slices.Clone(in.bytes(wasmHeaderSize))
	for len(in.rest) > 0 {
		id := in.number()
		body := in.bytes(in.number())
		if id == dataSection {
			var ok bool
			if body, ok = joinSegments(body); !ok {
				return nil, errWasm
			}
		}
		out = append(binary.AppendUvarint(binary.AppendUvarint(out, id), uint64(len(body))), body...)
	}
	if in.failed {
		return nil, errWasm
	}
	return out, nil
}

// joinSegments returns a data section of one segment, which starts at address 0.
func joinSegments(section []byte) (joined []byte, ok bool) {
	in := &wasmReader{rest: section}
	var memory []byte
	for n := in.number(); n > 0; n-- {
		// An address is signed, but never negative, so it reads as any other number.
		mode, opcode, address, closer := in.number(), in.number(), in.number(), in.number()
		data := in.bytes(in.number())
		if in.failed || mode != 0 || opcode != i32Const || closer != end || address > maxData {
			return nil, false
		}
		memory = append(memory, make([]byte, max(0, int(address)+len(data)-len(memory)))...)
		copy(memory[address:], data)
	}
	joined = binary.AppendUvarint([]byte{1, 0, i32Const, 0, end}, uint64(len(memory)))
	return append(joined, memory...), !in.failed && len(in.rest) == 0
}

// A wasmReader gives zeros once it has failed.
type wasmReader struct {
	rest   []byte
	failed bool
}

func (r *wasmReader) number() uint64 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.failed = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

func (r *wasmReader) bytes(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.rest, r.failed = nil, true
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}
