package level

import (
	"encoding/binary"
	"errors"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/smallfmt"
)

// A level's encoding is its numbers, bools and strings in order of declaration, with no padding,
// little-endian. A slice or a string starts with its length. The bridge's scripts read it too.

// maxMemory bounds a decoded level, whose padding and slice headers take more than their encoding.
const maxMemory = 2 * MaxSize

var (
	order        = binary.LittleEndian
	errMalformed = errors.New("the level's data does not fit its type")
)

// elements returns where the elements of an array or a slice are.
func (n *node) elements(value unsafe.Pointer) (first unsafe.Pointer, count int) {
	if n.kind == reflect.Array {
		return value, n.length
	}
	slice := *(*[]struct{})(value)
	return unsafe.Pointer(unsafe.SliceData(slice)), len(slice)
}

func (n *node) at(first unsafe.Pointer, i int) unsafe.Pointer {
	return unsafe.Add(first, uintptr(i)*n.size)
}

// measure returns the bytes of a value's encoding.
func (n *node) measure(value unsafe.Pointer) (size int64) {
	switch {
	case !n.varies:
		return int64(n.least)
	case n.kind == reflect.String:
		return lengthSize + int64(len(*(*string)(value)))
	case n.kind == reflect.Struct:
		for _, field := range n.fields {
			size += field.measure(unsafe.Add(value, field.offset))
		}
		return size
	case n.kind == reflect.Slice:
		size = lengthSize
	}
	first, count := n.elements(value)
	if !n.element.varies {
		return size + int64(count)*int64(n.element.least)
	}
	for i := range count {
		size += n.element.measure(n.element.at(first, i))
	}
	return size
}

func (n *node) encodeAll(value unsafe.Pointer) ([]byte, error) {
	size := n.measure(value)
	if size > MaxSize {
		return nil, smallfmt.Errorf("%w: this %s takes %d bytes, over the limit of %d (16 MiB); narrow its fields, or split it into several levels",
			ErrTooBig, n.of.Name(), size, MaxSize)
	}
	return n.encode(make([]byte, 0, size), value), nil
}

func (n *node) encode(out []byte, value unsafe.Pointer) []byte {
	switch n.kind {
	case reflect.Struct:
		for _, field := range n.fields {
			out = field.encode(out, unsafe.Add(value, field.offset))
		}
		return out
	case reflect.String:
		text := *(*string)(value)
		return append(order.AppendUint32(out, uint32(len(text))), text...)
	case reflect.Array, reflect.Slice:
		return n.encodeElements(out, value)
	}
	switch n.size {
	case 1:
		return append(out, *(*uint8)(value))
	case 2:
		return order.AppendUint16(out, *(*uint16)(value))
	case 4:
		return order.AppendUint32(out, *(*uint32)(value))
	}
	return order.AppendUint64(out, *(*uint64)(value))
}

func (n *node) encodeElements(out []byte, value unsafe.Pointer) []byte {
	first, count := n.elements(value)
	if n.kind == reflect.Slice {
		out = order.AppendUint32(out, uint32(count))
	}
	if n.element.isByte() {
		return append(out, unsafe.Slice((*byte)(first), count)...)
	}
	for i := range count {
		out = n.element.encode(out, n.element.at(first, i))
	}
	return out
}

// A decoder reads data that may be hostile. After an error it allocates nothing more.
type decoder struct {
	rest   []byte
	memory int64 // bytes allocated
	err    error
}

func (n *node) decodeAll(data []byte) (unsafe.Pointer, error) {
	d := decoder{rest: data}
	if len(data) > MaxSize || !d.reserve(1, n.least, n.size) {
		return nil, errors.Join(errMalformed, d.err)
	}
	value := reflect.New(n.of).UnsafePointer()
	d.decode(n, value)
	if d.err == nil && len(d.rest) > 0 {
		d.err = errMalformed
	}
	return value, d.err
}

// reserve reports whether count values may be allocated. Each takes at least the given bytes of data.
func (d *decoder) reserve(count uint32, least int, size uintptr) bool {
	d.memory += int64(count) * int64(size)
	switch {
	case d.err != nil:
	case least > 0 && int64(count) > int64(len(d.rest)/least):
		d.err = errMalformed
	case d.memory > maxMemory:
		d.err = smallfmt.Errorf("%w: it takes over %d bytes (32 MiB) of memory; use fewer and longer slices and strings", ErrTooBig, maxMemory)
	}
	return d.err == nil
}

// take returns the next bytes, or nil after an error.
func (d *decoder) take(size int) (b []byte) {
	if d.err == nil && size > len(d.rest) {
		d.err = errMalformed
	}
	if d.err == nil {
		b, d.rest = d.rest[:size], d.rest[size:]
	}
	return b
}

// length reads the length of a slice or a string, and reserves its elements. It is 0 after an error.
func (d *decoder) length(least int, size uintptr) int {
	if b := d.take(lengthSize); b != nil && d.reserve(order.Uint32(b), least, size) {
		return int(order.Uint32(b))
	}
	return 0
}

func (d *decoder) decode(n *node, value unsafe.Pointer) {
	switch n.kind {
	case reflect.Struct:
		for _, field := range n.fields {
			d.decode(field, unsafe.Add(value, field.offset))
		}
	case reflect.String:
		*(*string)(value) = string(d.take(d.length(1, 1)))
	case reflect.Slice:
		if count := d.length(n.element.least, n.element.size); count > 0 {
			reflect.NewAt(n.of, value).Elem().Set(reflect.MakeSlice(n.of, count, count))
			d.decodeElements(n, value)
		}
	case reflect.Array:
		d.decodeElements(n, value)
	default:
		d.decodeScalar(n, value)
	}
}

func (d *decoder) decodeElements(n *node, value unsafe.Pointer) {
	first, count := n.elements(value)
	if n.element.isByte() {
		copy(unsafe.Slice((*byte)(first), count), d.take(count))
		return
	}
	for i := 0; i < count && d.err == nil; i++ {
		d.decode(n.element, n.element.at(first, i))
	}
}

func (d *decoder) decodeScalar(n *node, value unsafe.Pointer) {
	switch b := d.take(int(n.size)); {
	case b == nil:
	case n.kind == reflect.Bool && b[0] > 1:
		d.err = errMalformed
	case n.size == 1:
		*(*uint8)(value) = b[0]
	case n.size == 2:
		*(*uint16)(value) = order.Uint16(b)
	case n.size == 4:
		*(*uint32)(value) = order.Uint32(b)
	default:
		*(*uint64)(value) = order.Uint64(b)
	}
}
