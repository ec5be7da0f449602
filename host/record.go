package host

import "errors"

func (r *Room) record(string) { r.recordingFailed(errors.New("this build cannot record")) }

func (r *Room) recordingFailed(err error) {
	r.host.totals.recordingsFailed.Add(1)
	r.fault("recording failed", "error", err.Error())
}
