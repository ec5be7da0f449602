package interop

import (
	"bytes"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
)

// maxSmall is the most bytes of an entity that the page is given in full in every frame.
const maxSmall = 1024

func isLarge(kind *rules.Kind) bool {
	return kind.IsEntity() && kind.Grid == nil && kind.Bytes() > maxSmall
}

// A largeKind gives the page only those fields of its entities that have changed. Each
// field is a byte of 0, or of 1 and then its value. The page keeps an object for each
// place in a picture's list, so a field is compared with what that place last had.
type largeKind struct {
	fields []packer    // none if the kind is not large
	given  [2][][]byte // for the seen and the raw picture: each field of each place
}

func newLargeKind(kind *rules.Kind) (k largeKind) {
	leaves := kind.Leaves
	for i := 0; isLarge(kind) && i < kind.Type.NumField(); i++ {
		field, count := kind.Type.Field(i), 0
		for count < len(leaves) && leaves[count].Offset < field.Offset+field.Type.Size() {
			count++
		}
		k.fields, leaves = append(k.fields, packerOf(leaves[:count])), leaves[count:]
	}
	return k
}

func (k *largeKind) append(dst []byte, picture, place int, value unsafe.Pointer) []byte {
	for i := range k.fields {
		at := place*len(k.fields) + i
		isNew := at == len(k.given[picture])
		if isNew {
			k.given[picture] = append(k.given[picture], nil)
		}
		start, given := len(dst), &k.given[picture][at]
		dst = k.fields[i].append(append(dst, 1), value)
		if !isNew && bytes.Equal(dst[start+1:], *given) {
			dst = append(dst[:start], 0)
		} else {
			*given = append((*given)[:0], dst[start+1:]...)
		}
	}
	return dst
}
