package foretick

import (
	"errors"
	"math"
	"reflect"
	"unsafe"

	"github.com/foretick/foretick/internal/rules"
	"github.com/foretick/foretick/internal/schema"
	"github.com/foretick/foretick/internal/smallfmt"
)

// An ID names an entity on the server and on every client. It is never 0, and
// never used again. State may hold one.
type ID uint64

// A Kind registers one struct type with [NewGame].
type Kind struct {
	extensible //nolint:unused // See its type.

	kind     rules.Kind
	of       reflect.Type
	use      schema.Use
	input    reflect.Type            // that its step takes
	members  []Kind                  // if it stands for a group
	planGrid func(*rules.Kind) error // if it is a grid
}

func kindOf[T any](use schema.Use) Kind {
	k := Kind{of: reflect.TypeFor[T](), use: use}
	k.kind.Priority = 1
	k.kind.Copy = func(to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }
	return k
}

// Predicted registers entities that their owner's input moves. The step runs on
// the server and, ahead of it and maybe many times over, on the owner's client.
// So it must depend on its arguments alone, and change nothing but through them.
func Predicted[T, I any](step func(state *T, input I, s *Step)) Kind {
	k := kindOf[T](schema.Predicted)
	k.input = reflect.TypeFor[I]()
	k.kind.Step = func(state, input unsafe.Pointer, s any) { step((*T)(state), *(*I)(input), s.(*Step)) }
	return k
}

// Replicated registers entities that the server alone moves.
func Replicated[T any]() Kind { return kindOf[T](schema.Replicated) }

// Singleton registers a replicated kind of which each server has exactly one,
// such as a scoreboard. See [Single] and [SeenSingle].
func Singleton[T any]() Kind {
	k := Replicated[T]().AlwaysRelevant()
	k.kind.Single = true
	return k
}

// Editable registers a replicated kind whose entities a step may change, such as doors and chests: see [Edit].
func Editable[T any]() Kind {
	k := Replicated[T]()
	k.kind.Editable = true
	return k
}

// EditableSingleton registers a [Singleton] that a step may change: see [EditSingle].
func EditableSingleton[T any]() Kind {
	k := Singleton[T]()
	k.kind.Editable = true
	return k
}

// Event registers something that happens at a moment of the game: see [Emit]
// and [Announce].
func Event[T any]() Kind { return kindOf[T](schema.Event) }

// Message registers a value that goes reliably and in order, either way: see [Send].
func Message[T any]() Kind { return kindOf[T](schema.Message) }

// AlwaysRelevant returns the kind with its entities sent at any distance.
func (k Kind) AlwaysRelevant() Kind {
	k.kind.Always = true
	return k
}

// Priority returns the kind with its entities sent that many times as often as
// others, when not all fit a client's budget. If some must be left out, those of the
// lowest priority are. The default is 1.
func (k Kind) Priority(priority float32) Kind {
	k.kind.Priority = priority
	return k
}

func (k Kind) plan(input reflect.Type) (planned *rules.Kind, err error) {
	switch {
	case k.of == nil:
		return nil, errors.New("a Kind is empty; make each with Predicted, Replicated, Editable, Singleton, Grid, Ownerless, Group, Event or Message")
	case k.kind.Shared && k.kind.Step == nil && k.kind.Group == nil:
		return nil, smallfmt.Errorf("the member %v is in no group; pass it to foretick.Group", k.of)
	case k.kind.Group != nil && (!k.kind.Shared || k.kind.Step != nil):
		return nil, smallfmt.Errorf("%v is in a group, so register it with foretick.Member", k.of)
	case k.input != nil && k.input != input:
		return nil, smallfmt.Errorf("the step of %v takes a %v, but the game's input is %v", k.of, k.input, input)
	case !(k.kind.Priority > 0 && k.kind.Priority <= math.MaxUint16):
		return nil, smallfmt.Errorf("the priority of %v is %v; it must be above 0 and at most %d", k.of, k.kind.Priority, math.MaxUint16)
	}
	if k.planGrid != nil {
		return &k.kind, k.planGrid(&k.kind)
	}
	k.kind.Plan, err = schema.NewPlan(k.of, k.use)
	if err != nil {
		return nil, err
	}
	k.kind.IDWords = k.kind.Layouts[schema.Public].WordsOfType(reflect.TypeFor[ID]())
	return &k.kind, nil
}

// stage copies a value to scratch memory, so that passing it on does not make
// it escape to the heap.
func stage[T any](scratch rules.Scratch, kind *rules.Kind, value T) unsafe.Pointer {
	*(*T)(scratch[kind.Index]) = value
	return scratch[kind.Index]
}

// staged returns the scratch value of a kind, or zero unless it was filled.
func staged[T any](scratch rules.Scratch, kind *rules.Kind, filled bool) (value T, ok bool) {
	if filled {
		value = *(*T)(scratch[kind.Index])
	}
	return value, filled
}
