package inspect

import "github.com/foretick/foretick/internal/rules"

// An Extension registers something that is not a kind of entity, event or message. A
// foretick.Kind can stand for one.
type Extension struct {
	Apply func(*rules.Game) error
	First bool // others depend on it
}

// An Extensible holds an Extension that only this package can reach.
type Extensible struct{ extension *Extension }

func (e *Extensible) slot() **Extension { return &e.extension }

type extensible interface{ slot() **Extension }

// Extend takes a *foretick.Kind, and makes it stand for an extension.
func Extend(kind extensible, e Extension) { *kind.slot() = &e }

// ExtensionOf takes a *foretick.Kind. It returns nil for an ordinary one.
func ExtensionOf(kind extensible) *Extension { return *kind.slot() }
