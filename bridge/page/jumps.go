package page

import "slices"

// WebAssembly has no goto, so Go's assembler lays out a function like this:
//
//	loop
//	  block block block
//	    local.get 0; br_table ...
//	  end (the first basic block) end (the second) end (the third)
//	end
//
// Local 0 is the program counter, by which a goroutine also resumes. Each jump sets it and
// branches to the loop. A jump forward can branch to the end of an enclosing block instead.
// That skips the table, and the short distances compress far better than the counter's values.

// directJumps returns a function's code with its forward jumps made direct. Code that has
// another layout is returned as it is.
func directJumps(code []instruction) []instruction {
	var j jumpRewriter
	rest, ok := j.readDispatch(code)
	if !ok {
		return code
	}
	for _, next := range rest {
		if !j.add(next) {
			return code
		}
	}
	return j.out
}

// A jumpRewriter copies a function's instructions. It names a block, loop or if by its
// level, which is the number of others around it.
type jumpRewriter struct {
	out     []instruction
	targets []int // the level of the block that the table leaves, by program counter
	loop    int   // the level of the loop around the table
	open    int   // how many levels are open
	ahead   int   // how many of those have been open since the table
	scratch bool  // local 0 has been set since the last block or branch, as it is for an indirect call
}

// readDispatch copies the code up to the table, and returns the rest.
func (j *jumpRewriter) readDispatch(code []instruction) (rest []instruction, ok bool) {
	loop := slices.IndexFunc(code, func(i instruction) bool { return i.opcode == opLoop })
	table := slices.IndexFunc(code, func(i instruction) bool { return i.opcode == opBrTable })
	if loop < 0 || table < loop+2 || !code[table-1].is(opLocalGet, 0) {
		return nil, false
	}
	for at, next := range code[:table-1] {
		switch {
		case next.is(opBlock, noResult), at == loop && next.is(opLoop, noResult):
			j.open++
		case at > loop || next.opcode != opGlobalGet && next.opcode != opLocalSet:
			return nil, false
		}
	}
	j.loop = j.open - (table - 1 - loop)
	j.ahead = j.open
	depths := &wasmReader{rest: code[table].immediates}
	for n := depths.number(); n > 0; n-- {
		j.targets = append(j.targets, j.level(depths.number()))
	}
	j.out = append(j.out, code[:table+1]...)
	return code[table+1:], true
}

// level returns the level that a branch of some depth goes to.
func (j *jumpRewriter) level(depth uint64) int { return j.open - 1 - int(depth) }

// add copies an instruction. It reports false if that could depend on the program counter
// which an earlier jump no longer sets.
func (j *jumpRewriter) add(next instruction) bool {
	j.scratch = next.is(opLocalSet, 0) || j.scratch && next.opcode > opBrTable
	switch next.opcode {
	case opBlock, opLoop, opIf:
		j.open++
	case opEnd:
		j.end()
		return true
	case opLocalGet:
		if next.operand() == 0 && !j.scratch {
			return false
		}
	case opBrTable:
		return false
	case opBr, opBrIf:
		if j.ahead > j.loop && j.level(next.operand()) == j.loop {
			return next.opcode == opBr && j.jump(next)
		}
	}
	j.out = append(j.out, next)
	return true
}

// jump adds a branch to the loop. It reports whether the program counter was set just before.
func (j *jumpRewriter) jump(branch instruction) bool {
	start := len(j.out) - 2
	if j.out[start].opcode != opI32Const || !j.out[start+1].is(opLocalSet, 0) {
		return false
	}
	if counter, ok := j.out[start].natural(); ok && counter < uint64(len(j.targets)) {
		if target := j.targets[counter]; target > j.loop && target < j.ahead {
			j.out = j.out[:start]
			branch = newInstruction(opBr, uint64(j.open-1-target))
		}
	}
	j.out = append(j.out, branch)
	return true
}

// end closes a level. An if that has only a branch out of it becomes a br_if.
func (j *jumpRewriter) end() {
	j.open--
	j.ahead = min(j.ahead, j.open)
	start := len(j.out) - 2
	if last := j.out[start+1]; j.out[start].is(opIf, noResult) && last.opcode == opBr && last.operand() > 0 {
		j.out = append(j.out[:start], newInstruction(opBrIf, last.operand()-1))
	} else {
		j.out = append(j.out, instruction{opcode: opEnd})
	}
}

// directReturns returns from a function in place of each conditional branch out of its last
// block, if all that follows that block is to return 1. Go has such a branch after every
// call, for when the goroutine is suspended. Each has its own depth, but the returns are all alike.
func directReturns(code []instruction) []instruction {
	last := len(code) - 3
	if last < 0 || code[last].opcode != opEnd || !code[last+1].is(opI32Const, 1) {
		return code
	}
	var out []instruction
	var open uint64
	for at, next := range code {
		switch next.opcode {
		case opBlock, opLoop, opIf:
			if open == 0 && !next.is(opBlock, noResult) {
				return code
			}
			open++
		case opEnd:
			open--
			if open == 0 && at != last {
				return code
			}
		}
		if open > 0 && next.is(opBrIf, open-1) {
			out = append(out, newInstruction(opIf, noResult), code[last+1], instruction{opcode: opReturn}, code[last])
		} else {
			out = append(out, next)
		}
	}
	return out
}
