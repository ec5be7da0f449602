package foretick

import (
	"iter"
	"reflect"
	"slices"
	"unsafe"

	"github.com/foretick/foretick/internal/cells"
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
)

// Why a cell cannot be read or set. The errors of [LookupCell] and [SetCell] wrap these.
var (
	ErrOutsideGrid = cells.ErrOutside
	ErrCellUnknown = cells.ErrUnknown
)

// A CellReader has the cells of a game's grids as they are now. It is a *[Step], a *[Server]
// or a *[Client]. A client has the newest that it has received, with its own changes.
type CellReader interface {
	cells() []cells.Array
	game() *rules.Game
}

// A CellWriter is a *[Step] or a *[Server].
type CellWriter interface {
	CellReader
	scratch() (rules.Scratch, *[]int64)
	writeCell(kind *rules.Kind, region, place int, words []int64)
}

// Cell returns a cell of a [Grid]. It returns zero outside the grid, and on a client that has not received
// the cell, so it is best if zero is something solid. [LookupCell] tells those cases apart.
func Cell[T any](from CellReader, x, y int) T { return cellAt[T](from, x, y, 0, 2) }

// Cell3 is [Cell] for a [Grid3].
func Cell3[T any](from CellReader, x, y, z int) T { return cellAt[T](from, x, y, z, 3) }

func cellAt[T any](from CellReader, x, y, z, dimensions int) (value T) {
	var arrays []cells.Array
	s, _ := from.(*Step)
	if s != nil && s.arrays != nil && s.timeline.Running { // the usual case, with no call
		arrays = s.arrays
	} else {
		arrays = from.cells()
	}
	array := arrayOf[T](arrays)
	if array == nil || array.Dimensions > dimensions {
		array = &arrays[gridKind[T](from, dimensions).Grid.Index] // This panics, and says why.
	}
	if r, place := readRegion(array, x, y, z, s); r != nil {
		return (*region[T])(r).Cells[place]
	}
	return value
}

// readRegion returns the cells of the region that has a cell, or nil. s is the step that reads, or nil.
// It is not generic, because a game's own package could not inline what it calls.
func readRegion(array *cells.Array, x, y, z int, s *Step) (first unsafe.Pointer, place uint8) {
	if !array.Contains(x, y, z) {
		return nil, 0
	}
	index, at := array.LocateFlat(x, y)
	if array.Dimensions == 3 {
		index, at = array.Locate(x, y, z)
	}
	if s == nil {
		return array.Regions[index].Cells, uint8(at)
	}
	first = array.Read(index, s.timeline.Next+1)
	if first == nil && !array.Complete {
		s.timeline.Guess()
	}
	return first, uint8(at)
}

func gridKind[T any](from CellReader, dimensions int) *rules.Kind {
	kind := from.game().GridOf(reflect.TypeFor[T]())
	if kind.Grid.Dimensions > dimensions {
		panic("foretick: the grid " + kind.Name + " has three dimensions; use Cell3 and SetCell3")
	}
	return kind
}

// LookupCell is [Cell3] with an error in place of a made-up zero: [ErrOutsideGrid], or on a client
// [ErrCellUnknown]. In two dimensions, z is 0.
func LookupCell[T any](from CellReader, x, y, z int) (value T, err error) {
	arrays := from.cells()
	array := &arrays[from.game().GridOf(reflect.TypeFor[T]()).Grid.Index]
	if !array.Contains(x, y, z) {
		return value, array.Outside
	}
	if index, _ := array.Locate(x, y, z); !array.Complete && array.Regions[index].Cells == nil {
		err = ErrCellUnknown
	}
	return Cell3[T](from, x, y, z), err
}

func arrayOf[T any](arrays []cells.Array) *cells.Array {
	for i := range arrays {
		if _, ok := arrays[i].NilCell.(*T); ok {
			return &arrays[i]
		}
	}
	return nil
}

// SetCell sets a cell of a [Grid], rounded by its tags. From a step, the client draws the change at once, and
// undoes it if the server does not make it. SetCell changes nothing, and returns an error, if the
// cell is outside the grid or a field is outside the range of its tags.
func SetCell[T any](to CellWriter, x, y int, value T) error {
	return setCell(to, gridKind[T](to, 2), x, y, 0, value)
}

// SetCell3 is [SetCell] for a [Grid3].
func SetCell3[T any](to CellWriter, x, y, z int, value T) error {
	return setCell(to, gridKind[T](to, 3), x, y, z, value)
}

func setCell[T any](to CellWriter, kind *rules.Kind, x, y, z int, value T) error {
	scratch, words := to.scratch()
	if !kind.Grid.Contains(x, y, z) {
		return kind.Grid.Outside
	}
	cell := scratch[kind.Index]
	*(*T)(cell) = value
	if err := packCell(kind.Grid.Cell, cell, words); err != nil {
		return err
	}
	region, place := kind.Grid.Locate(x, y, z)
	to.writeCell(kind, region, place, *words)
	return nil
}

func packCell(layout *schema.Layout, cell unsafe.Pointer, words *[]int64) *schema.RangeError {
	*words = slices.Grow((*words)[:0], layout.Words)[:layout.Words]
	layout.Pack(cell, *words)
	return layout.CheckRange(cell, *words)
}

// A CellChange is a cell that differs from what [ChangedCells] last yielded of it.
type CellChange[T any] struct {
	X, Y, Z int
	Value   T
	Known   bool // false, with a zero Value, if the client no longer has the cell
}

// ChangedCells yields the cells of a grid that have changed since the last call: those that the
// server or the client's own steps have set, and all those of a region that has arrived or gone.
// Call it after each frame to update what is drawn. Do not run a frame inside the loop.
func ChangedCells[T any](c AnyClient) iter.Seq[CellChange[T]] {
	return func(yield func(CellChange[T]) bool) {
		core := inspect.Client(c)
		core.Mirror().ChangedCells(core.Game.GridOf(reflect.TypeFor[T]()), func(at [3]int, value unsafe.Pointer) bool {
			change := CellChange[T]{X: at[0], Y: at[1], Z: at[2], Known: value != nil}
			if change.Known {
				change.Value = *(*T)(value)
			}
			return yield(change)
		})
	}
}

func (s *Step) cells() []cells.Array {
	timeline := s.running()
	if s.arrays == nil {
		s.arrays = timeline.Access().Source.Arrays()
	}
	return s.arrays
}

func (s *Step) scratch() (rules.Scratch, *[]int64) { return s.timeline.Scratch, &s.cellWords }

func (s *Step) writeCell(kind *rules.Kind, region, place int, words []int64) {
	s.timeline.Access().Source.WriteCell(kind, region, place, words)
}

const insteadStep = "pass the Step to it"

func (srv *Server) game() *rules.Game { return srv.core.Game }

func (srv *Server) cells() []cells.Array {
	return srv.outsideStep("Cell with the Server", insteadStep).World.Regions.Arrays
}

func (srv *Server) scratch() (rules.Scratch, *[]int64) {
	return srv.outsideStep("SetCell with the Server", insteadStep).Codec.Scratch, &srv.cellWords
}

func (srv *Server) writeCell(kind *rules.Kind, region, place int, words []int64) {
	srv.core.World.Regions.Set(kind, region, place, words)
}

func (c *Client[I]) game() *rules.Game { return c.core.Game }

func (c *Client[I]) cells() []cells.Array { return c.outsideStep().Mirror().Arrays }
