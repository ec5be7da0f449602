package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foretick/foretick"
)

// A Cause is what the server knew that a client did not.
type Cause string

// The causes. A correction gets the first that applies.
const (
	// CutText: the server's string is longer than its maxlen, so the client cannot have all of it.
	CutText Cause = "a string over its maxlen"
	// ServerRule: a callback on the server changed the entity or, if no later cause
	// applies, changed another shared entity or took away another of the player's.
	ServerRule Cause = "a rule of the server"
	// MissingInput: the server ran a step without the player's input, as after an outage.
	MissingInput Cause = "input that came too late"
	// LostClaim: another player was first to what a step claimed, or OnClaim refused.
	LostClaim Cause = "a claim that was lost"
	// ChangedPresent: an entity or a cell that the steps read had changed, by another player's step or a rule.
	ChangedPresent Cause = "a change to something that the step read"
	// MissingPresent: a step read a cell or a singleton that the client lacks, or searched where the server has an entity that it lacks.
	MissingPresent Cause = "a cell or an entity that the client lacks"
	// ClampedView: what the player had on screen failed validation.
	ClampedView Cause = "a view that was not believed"
	// SharedEntity: it is ownerless or in a group, and another player's input to a group changed.
	SharedEntity Cause = "other players"
	// UnpredictedEntity: it is ownerless or in a group, and the client does not predict all
	// such entities; or it rides on one that the client does not predict.
	UnpredictedEntity Cause = "a shared entity that the client does not predict"
	// Unexplained: none of those. Unless the step read an entity or a cell whose change was
	// delayed, it came out differently on the two sides: see [Lab.Check].
	Unexplained Cause = "nothing that the server did"
)

// A Touch is a change that the server's own code made to an entity.
type Touch struct {
	Rule  string `json:"rule"`  // such as OnTick, Judge[Shot] or Receive[Buy]
	Field string `json:"field"` // the first that it changed, or the kind's name for a spawn, a despawn or a new owner
}

// An Explanation is a correction, with what the server had done since the last
// snapshot that its client compared.
type Explanation struct {
	foretick.Correction
	Player  foretick.PeerID
	At      time.Duration // when the client was corrected
	Cause   Cause
	Touches []Touch // of the entity, each once
}

// Why returns the cause, or for a rule of the server what that changed.
func (e Explanation) Why() string {
	if len(e.Touches) == 0 {
		return string(e.Cause)
	}
	var touches []string
	for _, t := range e.Touches {
		touches = append(touches, t.Rule+" changed "+t.Field)
	}
	return strings.Join(touches, ", ")
}

// String returns the explanation as a line of text.
func (e Explanation) String() string {
	return fmt.Sprintf("%.2f s, player %d, step %d, entity %d: %s was predicted as %s and is %s; cause: %s",
		e.At.Seconds(), e.Player, e.Step, e.Entity, e.Field, e.Predicted, e.Server, e.Why())
}

// MarshalJSON names the fields as a Report does.
func (e Explanation) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{
		"at_ms": e.At.Milliseconds(), "player": e.Player, "step": e.Step, "entity": e.Entity, "field": e.Field,
		"predicted": e.Predicted, "server": e.Server, "size": e.Size, "cause": e.Cause, "touches": e.Touches,
	})
}

// Explanations are those of a run, in order.
type Explanations []Explanation

// String counts the corrections by field and cause, the commonest first.
func (all Explanations) String() string {
	const shown = 10
	counts := map[string]int{}
	for _, e := range all {
		counts[e.Field+", by "+string(e.Cause)+e.rules()]++
	}
	var lines []string
	for _, key := range largestFirst(counts) {
		lines = append(lines, fmt.Sprintf("%6d × %s", counts[key], key))
	}
	if len(lines) > shown {
		lines = append(lines[:shown], fmt.Sprintf("         and %d rarer sorts", len(lines)-shown))
	}
	return strings.Join(lines, "\n")
}

func (e Explanation) rules() string {
	var rules []string
	for _, t := range e.Touches {
		rules = append(rules, t.Rule)
	}
	slices.Sort(rules)
	if rules == nil {
		return ""
	}
	return ": " + strings.Join(slices.Compact(rules), ", ")
}

func largestFirst[M ~map[string]V, V cmp.Ordered](m M) []string {
	return slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(cmp.Compare(m[b], m[a]), cmp.Compare(a, b)) })
}
