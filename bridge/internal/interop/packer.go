package interop

import (
	"encoding/binary"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/schema"
)

const lengthSize = 4

var scalarSizes = map[schema.Scalar]uintptr{
	schema.Bool: 1, schema.Int8: 1, schema.Uint8: 1, schema.Int16: 2, schema.Uint16: 2,
	schema.Int32: 4, schema.Uint32: 4, schema.Float32: 4, schema.Int64: 8, schema.Uint64: 8, schema.Float64: 8,
}

// A run is a stretch of a struct with no padding in it or, with size 0, a string.
type run struct {
	offset, size uintptr
	maxLen       int
}

// A packer moves the values of one struct type to and from bytes.
type packer struct {
	plan    *schema.Plan
	runs    []run
	maxSize int // the most bytes that a value takes
}

func newPacker(plan *schema.Plan) packer {
	p := packerOf(plan.Leaves)
	p.plan = plan
	return p
}

func packerOf(leaves []*schema.Leaf) (p packer) {
	for _, leaf := range leaves {
		size := scalarSizes[leaf.Scalar]
		last := len(p.runs) - 1
		if size > 0 && last >= 0 && p.runs[last].size > 0 && p.runs[last].offset+p.runs[last].size == leaf.Offset {
			p.runs[last].size += size
		} else {
			p.runs = append(p.runs, run{leaf.Offset, size, leaf.MaxLen})
		}
		p.maxSize += int(size)
		if size == 0 {
			p.maxSize += lengthSize + leaf.MaxLen
		}
	}
	return p
}

func packerFor[T any]() packer {
	plan, err := schema.NewPlan(reflect.TypeFor[T](), schema.Replicated)
	if err != nil {
		panic(err)
	}
	return newPacker(plan)
}

func (p *packer) append(dst []byte, value unsafe.Pointer) []byte {
	for _, r := range p.runs {
		at := unsafe.Add(value, r.offset)
		if r.size > 0 {
			dst = append(dst, unsafe.Slice((*byte)(at), r.size)...)
			continue
		}
		text := *(*string)(at)
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(text))), text...)
	}
	return dst
}

// read sets a value from src, which has at least p.most bytes, and returns the rest.
func (p *packer) read(src []byte, value unsafe.Pointer) []byte {
	for _, r := range p.runs {
		at := unsafe.Add(value, r.offset)
		if r.size > 0 {
			src = src[copy(unsafe.Slice((*byte)(at), r.size), src):]
			continue
		}
		text := src[lengthSize:][:min(binary.LittleEndian.Uint32(src), uint32(r.maxLen))]
		if *(*string)(at) != string(text) { // an unchanged string allocates nothing
			*(*string)(at) = string(text)
		}
		src = src[lengthSize+len(text):]
	}
	return src
}
