package page

import (
	"encoding/binary"
	"errors"
	"slices"
)

const (
	wasmHeaderSize = 8
	codeSection    = 10
	dataSection    = 11
	// maxData bounds a program's static memory, far above any that a page would load.
	maxData = 1 << 28
)

var errWasm = errors.New("the wasm is not laid out as Go's linker does it")

// compact rewrites a module's code and data so that they compress better, and do the same.
func compact(wasm []byte) ([]byte, error) {
	in := &wasmReader{rest: wasm}
	out := slices.Clone(in.bytes(wasmHeaderSize))
	for len(in.rest) > 0 {
		id := in.number()
		body := in.bytes(in.number())
		ok := true
		switch id {
		case codeSection:
			body, ok = rewriteFunctions(body)
		case dataSection:
			body, ok = joinSegments(body)
		}
		if !ok {
			return nil, errWasm
		}
		out = append(binary.AppendUvarint(binary.AppendUvarint(out, id), uint64(len(body))), body...)
	}
	if in.failed {
		return nil, errWasm
	}
	return out, nil
}

// rewriteFunctions returns a code section with direct jumps and returns.
func rewriteFunctions(section []byte) (rewritten []byte, ok bool) {
	in := &wasmReader{rest: section}
	count := in.number()
	rewritten = binary.AppendUvarint(nil, count)
	for ; count > 0 && !in.failed; count-- {
		body := rewriteFunction(in.bytes(in.number()))
		rewritten = append(binary.AppendUvarint(rewritten, uint64(len(body))), body...)
	}
	return rewritten, !in.failed && len(in.rest) == 0
}

// rewriteFunction leaves a body as it is if that has an unknown instruction, as a later Go's may.
func rewriteFunction(body []byte) []byte {
	locals, code, ok := decodeFunction(body)
	if !ok {
		return body
	}
	out := slices.Clone(locals)
	for _, next := range directReturns(directJumps(code)) {
		out = append(append(out, next.opcode), next.immediates...)
	}
	return out
}

// joinSegments returns a data section of one segment, which starts at address 0. The linker
// cuts its data at every run of zeros, and the tens of thousands of addresses that this
// takes compress far worse than the zeros: by about 100 KB.
func joinSegments(section []byte) (joined []byte, ok bool) {
	in := &wasmReader{rest: section}
	var memory []byte
	for n := in.number(); n > 0; n-- {
		// An address is signed, but never negative, so it reads as any other number.
		mode, opcode, address, closer := in.number(), in.number(), in.number(), in.number()
		data := in.bytes(in.number())
		if in.failed || mode != 0 || opcode != opI32Const || closer != opEnd || address > maxData {
			return nil, false
		}
		memory = append(memory, make([]byte, max(0, int(address)+len(data)-len(memory)))...)
		copy(memory[address:], data)
	}
	joined = binary.AppendUvarint([]byte{1, 0, opI32Const, 0, opEnd}, uint64(len(memory)))
	return append(joined, memory...), !in.failed && len(in.rest) == 0
}
