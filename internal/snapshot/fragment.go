package snapshot

import (
	"encoding/binary"

	"github.com/foretick/foretick/transport"
)

// A part with a state that is larger than a packet is cut into fragments. It counts as
// one part, which has arrived only if all of them have.
const (
	// FragmentPacket is the first byte of a fragment.
	FragmentPacket = 0x7f
	// FragmentHeaderSize is that byte, the low bits of the part's PacketID, the fragment's index, and their count.
	FragmentHeaderSize = 7
	// FragmentSize is the bytes of its part that each fragment but the last carries.
	FragmentSize = transport.MaxPacket - FragmentHeaderSize
	// MaxFragments is the most fragments of one part.
	MaxFragments = 32
)

// Fragments returns how many fragments a part of that many bytes takes, or 0 if it fits a packet.
func Fragments(size int) int {
	if size <= transport.MaxPacket {
		return 0
	}
	return (size + FragmentSize - 1) / FragmentSize
}

// AppendFragment appends one fragment of a part, which starts with the given header.
func AppendFragment(dst []byte, h *Header, part []byte, index int) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, FragmentPacket), h.Number*MaxParts+uint32(h.Part))
	dst = append(dst, byte(index), byte(Fragments(len(part))))
	return append(dst, part[index*FragmentSize:min((index+1)*FragmentSize, len(part))]...)
}

// A Reassembler puts one part at a time together from its fragments.
type Reassembler struct {
	id          uint32
	count, size int
	missing     uint64 // the set of fragments
	part        []byte
}

// Add takes a fragment, and returns its part once that is complete. ok is false for a malformed one.
func (a *Reassembler) Add(packet []byte) (part []byte, ok bool) {
	if len(packet) <= FragmentHeaderSize {
		return nil, false
	}
	id, index, count := binary.LittleEndian.Uint32(packet[1:]), int(packet[5]), int(packet[6])
	data := packet[FragmentHeaderSize:]
	if index >= count || count > MaxFragments || len(data) > FragmentSize || index < count-1 && len(data) < FragmentSize {
		return nil, false
	}
	if id != a.id || count != a.count {
		if a.id-id < 2*MaxParts && a.missing != 0 {
			return nil, true // It was overtaken by a part that may yet be completed.
		}
		a.id, a.count, a.missing = id, count, 1<<count-1
	}
	if a.missing>>index&1 == 0 {
		return nil, true
	}
	if a.part == nil {
		a.part = make([]byte, MaxFragments*FragmentSize)
	}
	end := index*FragmentSize + copy(a.part[index*FragmentSize:], data)
	if index == count-1 {
		a.size = end
	}
	a.missing &^= 1 << index
	if a.missing != 0 {
		return nil, true
	}
	return a.part[:a.size], true
}
