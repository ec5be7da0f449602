package foretick

import (
	"github.com/foretick/foretick/internal/inspect"
	"github.com/foretick/foretick/internal/rules"
)

type extensible = inspect.Extensible //nolint:unused // Package inspect reaches it through an interface, which the linter cannot follow.

// extend registers the kinds that stand for a level or for local data.
func extend(game *rules.Game, kinds []Kind) error {
	for _, first := range [...]bool{true, false} {
		for i := range kinds {
			e := inspect.ExtensionOf(&kinds[i])
			if e == nil || e.First != first {
				continue
			}
			if err := e.Apply(game); err != nil {
				return err
			}
		}
	}
	return nil
}
