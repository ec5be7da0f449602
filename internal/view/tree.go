package view

import "math"

// A Reach is a capsule: every point within Radius of the segment from From to From+Along.
type Reach struct {
	From, Along [3]float64
	Radius      float64
}

// Contains reports whether a point is within the reach. It converts each product before
// adding it, so that no CPU fuses the two and both sides agree.
func (r *Reach) Contains(at [3]float64) bool {
	var ahead, length, square float64
	for i := range at {
		ahead += float64((at[i] - r.From[i]) * r.Along[i])
		length += float64(r.Along[i] * r.Along[i])
	}
	share := 0.0
	if length > 0 {
		share = min(max(ahead/length, 0), 1)
	}
	for i := range at {
		d := at[i] - r.From[i] - float64(r.Along[i]*share)
		square += float64(d * d)
	}
	return r.Radius >= 0 && square <= r.Radius*r.Radius
}

// A Box is an axis-aligned bounding box.
type Box struct{ Lo, Hi [3]float64 }

// EmptyBox encloses nothing.
func EmptyBox() Box {
	inf := math.Inf(1)
	return Box{[3]float64{inf, inf, inf}, [3]float64{-inf, -inf, -inf}}
}

// Add widens the box to enclose another.
func (b *Box) Add(other *Box) {
	for i := range 3 {
		b.Lo[i], b.Hi[i] = min(b.Lo[i], other.Lo[i]), max(b.Hi[i], other.Hi[i])
	}
}

// Contains reports whether a point is in the box.
func (b *Box) Contains(at [3]float64) bool {
	for i, v := range at {
		if !(v >= b.Lo[i] && v <= b.Hi[i]) {
			return false
		}
	}
	return true
}

// Bounds returns a box that encloses the reach.
func (r *Reach) Bounds() (b Box) {
	for i, from := range r.From {
		b.Lo[i], b.Hi[i] = min(from, from+r.Along[i])-r.pad(i), max(from, from+r.Along[i])+r.pad(i)
	}
	return b
}

// pad returns the radius, with room for rounding along an axis.
func (r *Reach) pad(axis int) float64 {
	return r.Radius + 1e-9*(r.Radius+math.Abs(r.From[axis])+math.Abs(r.Along[axis]))
}

// A probe is a Reach that is prepared for testing against many boxes.
type probe struct {
	lo, hi  [3]float64 // its start, widened by its radius
	inverse [3]float64 // of Along
}

// touches may give false positives, but no false negatives. Where the probe does not move
// along an axis its times are infinite or NaN, and a NaN rules nothing out.
func (p *probe) touches(b *Box) bool {
	enter, exit := 0.0, 1.0
	for i := range 3 {
		near, far := (b.Lo[i]-p.hi[i])*p.inverse[i], (b.Hi[i]-p.lo[i])*p.inverse[i]
		if p.inverse[i] < 0 {
			near, far = far, near
		}
		if near > enter {
			enter = near
		}
		if far < exit {
			exit = far
		}
	}
	return enter <= exit
}

// A Tree is a bounding volume hierarchy, which finds the few entities near a Reach.
type Tree struct {
	items []node
	nodes []node // depth first
}

type node struct {
	Box
	item  int32 // -1 for a branch
	after int32 // the first node outside this one
}

// maxSplitDepth is where Build stops splitting by place, which odd layouts
// could make quadratic, and just halves.
const maxSplitDepth = 32

// Reset empties the tree.
func (t *Tree) Reset() { t.items, t.nodes = t.items[:0], t.nodes[:0] }

// Add adds an item, which Search finds after the next Build.
func (t *Tree) Add(item int32, box Box) {
	if box.Lo[0] <= box.Hi[0] {
		t.items = append(t.items, node{Box: box, item: item})
	}
}

// Build arranges the items.
func (t *Tree) Build() {
	if len(t.items) > 0 {
		t.build(t.items, 0)
	}
}

func (t *Tree) build(items []node, depth int) {
	at := len(t.nodes)
	t.nodes = append(t.nodes, items[0])
	if len(items) > 1 {
		half := len(items) / 2
		if depth < maxSplitDepth {
			half = split(items)
		}
		t.build(items[:half], depth+1)
		second := len(t.nodes)
		t.build(items[half:], depth+1)
		t.nodes[at] = node{Box: t.nodes[at+1].Box, item: -1}
		t.nodes[at].Add(&t.nodes[second].Box)
	}
	t.nodes[at].after = int32(len(t.nodes))
}

// split partitions the items at the middle of their widest axis, and returns the size of the first part.
func split(items []node) int {
	corners := EmptyBox()
	for i := range items {
		corners.Add(&Box{items[i].Lo, items[i].Lo})
	}
	axis := 0
	for i := range 3 {
		if corners.Hi[i]-corners.Lo[i] > corners.Hi[axis]-corners.Lo[axis] {
			axis = i
		}
	}
	middle, low := (corners.Lo[axis]+corners.Hi[axis])/2, 0
	for i := range items {
		if items[i].Lo[axis] < middle {
			items[i], items[low] = items[low], items[i]
			low++
		}
	}
	if low == 0 || low == len(items) {
		return len(items) / 2
	}
	return low
}

// Search appends the items whose boxes the reach may touch.
func (t *Tree) Search(dst []int32, reach *Reach) []int32 {
	var p probe
	for i, from := range reach.From {
		pad := reach.pad(i)
		p.lo[i], p.hi[i], p.inverse[i] = from-pad, from+pad, 1/reach.Along[i]
	}
	for i := 0; i < len(t.nodes); {
		n := &t.nodes[i]
		if !p.touches(&n.Box) {
			i = int(n.after)
			continue
		}
		if n.item >= 0 {
			dst = append(dst, n.item)
		}
		i++
	}
	return dst
}
