package page

import "encoding/binary"

// The opcodes are those of the WebAssembly specification.
const (
	opUnreachable  = 0x00
	opNop          = 0x01
	opBlock        = 0x02
	opLoop         = 0x03
	opIf           = 0x04
	opElse         = 0x05
	opEnd          = 0x0b
	opBr           = 0x0c
	opBrIf         = 0x0d
	opBrTable      = 0x0e
	opReturn       = 0x0f
	opCall         = 0x10
	opCallIndirect = 0x11
	opDrop         = 0x1a
	opSelect       = 0x1b
	opLocalGet     = 0x20
	opLocalSet     = 0x21
	opGlobalGet    = 0x23
	opGlobalSet    = 0x24
	opFirstLoad    = 0x28
	opLastStore    = 0x3e
	opMemorySize   = 0x3f
	opMemoryGrow   = 0x40
	opI32Const     = 0x41
	opI64Const     = 0x42
	opF32Const     = 0x43
	opF64Const     = 0x44
	opLastNumeric  = 0xc4
	opPrefix       = 0xfc

	// These follow opPrefix.
	lastTruncation = 7
	memoryCopy     = 10
	memoryFill     = 11

	noResult = 0x40 // the type of a block
)

type instruction struct {
	opcode     byte
	immediates []byte
}

func newInstruction(opcode byte, operand uint64) instruction {
	return instruction{opcode, binary.AppendUvarint(nil, operand)}
}

// operand returns the first immediate, as an unsigned number.
func (i instruction) operand() uint64 {
	value, _ := binary.Uvarint(i.immediates)
	return value
}

// natural returns a signed constant, and reports whether it is at least 0.
func (i instruction) natural() (value uint64, ok bool) {
	const sign = 0x40
	return i.operand(), i.immediates[len(i.immediates)-1]&sign == 0
}

func (i instruction) is(opcode byte, operand uint64) bool {
	return i.opcode == opcode && i.operand() == operand
}

// decodeFunction splits a body into the declarations of its locals and its instructions.
func decodeFunction(body []byte) (locals []byte, code []instruction, ok bool) {
	in := &wasmReader{rest: body}
	in.skipNumbers(2 * in.number())
	locals = body[:len(body)-len(in.rest)]
	for len(in.rest) > 0 {
		opcode := in.bytes(1)[0]
		start := in.rest
		in.skipImmediates(opcode)
		code = append(code, instruction{opcode, start[:len(start)-len(in.rest)]})
	}
	return locals, code, !in.failed
}

// skipImmediates knows the instructions that Go's assembler writes, and fails at any other.
func (r *wasmReader) skipImmediates(op byte) {
	switch {
	case op == opUnreachable, op == opNop, op == opElse, op == opEnd, op == opReturn, op == opDrop, op == opSelect,
		op > opF64Const && op <= opLastNumeric:
	case op >= opBlock && op <= opIf, op == opBr, op == opBrIf, op == opCall, op >= opLocalGet && op <= opGlobalSet,
		op == opMemorySize, op == opMemoryGrow, op == opI32Const, op == opI64Const:
		r.skipNumbers(1)
	case op == opCallIndirect, op >= opFirstLoad && op <= opLastStore:
		r.skipNumbers(2)
	case op == opBrTable:
		r.skipNumbers(r.number() + 1)
	case op == opF32Const:
		r.bytes(4)
	case op == opF64Const:
		r.bytes(8)
	case op == opPrefix:
		r.skipPrefixed(r.number())
	default:
		r.fail()
	}
}

func (r *wasmReader) skipPrefixed(op uint64) {
	switch {
	case op == memoryCopy:
		r.skipNumbers(2)
	case op == memoryFill:
		r.skipNumbers(1)
	case op > lastTruncation:
		r.fail()
	}
}

// A wasmReader gives zeros once it has failed.
type wasmReader struct {
	rest   []byte
	failed bool
}

func (r *wasmReader) fail() { r.rest, r.failed = nil, true }

func (r *wasmReader) number() uint64 {
	value, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[size:]
	return value
}

// skipNumbers also takes signed numbers, which may be too long for number.
func (r *wasmReader) skipNumbers(n uint64) {
	const more = 0x80
	for n > 0 && !r.failed {
		if next := r.bytes(1); next != nil && next[0]&more == 0 {
			n--
		}
	}
}

func (r *wasmReader) bytes(n uint64) (taken []byte) {
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}
