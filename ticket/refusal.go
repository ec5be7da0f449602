package ticket

// The causes of a Refusal.
const (
	Missing        = "ticket_missing"
	Malformed      = "ticket_malformed"
	WrongAlgorithm = "ticket_wrong_algorithm"
	Forged         = "ticket_forged"
	LastsTooLong   = "ticket_lasts_too_long"
	WrongServer    = "ticket_wrong_server"
	WrongRoom      = "ticket_wrong_room"
	Expired        = "ticket_expired"
	NotYetValid    = "ticket_not_yet_valid"
	BeforeStart    = "ticket_before_start"
	Reused         = "ticket_reused"
	TooMany        = "ticket_too_many"
)

// A Refusal is why a Gate did not admit a ticket. It holds none of the
// ticket's text, so it is safe to log.
type Refusal struct {
	Cause  string // one of this package's constants, fit for a metric's label
	Reason string // for the player
}

// Error returns the reason.
func (r *Refusal) Error() string { return r.Reason }
