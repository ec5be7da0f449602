package predict

import "github.com/foretick/foretick/internal/rules"

// A Correction says where the server first differed from the prediction, and
// how far the replay moved an entity.
type Correction struct {
	Step              int64
	Entity            uint64
	Field             string
	Predicted, Server []int64 // nil where that side lacks the entity
	Size              float64
	PresentChanged    bool // something that the steps read had changed
	Guessed           bool // see Timeline.Guess

	kind  *rules.Kind
	field int
}

// Differences that are in no field.
const (
	wholeEntity = -1 // one side lacks the entity
	relayField  = -2 // the owner of a group's member, or that owner's input: see Entity.Relay
)

// Values returns the two values of the field, as text.
func (c *Correction) Values() (predicted, server string) {
	if c.field == relayField {
		return "held", "changed"
	}
	if len(c.Server) == 0 {
		return "present", "absent"
	}
	if len(c.Predicted) == 0 {
		return "absent", "present"
	}
	return exact(c.kind).Describe(c.field, c.Predicted), exact(c.kind).Describe(c.field, c.Server)
}

// IsCutText reports whether the server's string is longer than the wire can carry.
func (c *Correction) IsCutText() bool {
	return c.field >= 0 && exact(c.kind).IsCutText(c.field, c.Server)
}

func (c *Correction) set(id uint64, kind *rules.Kind, field int, predicted, server []int64) {
	c.Entity, c.kind, c.field, c.Field = id, kind, field, kind.Name
	if field >= 0 {
		c.Field = exact(kind).FieldName(field)
	} else if field == relayField {
		c.Field = exact(kind).Names[exact(kind).Words-1]
	}
	c.Predicted, c.Server = append(c.Predicted[:0], predicted...), append(c.Server[:0], server...)
}
