package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
)

type pitchFigures struct {
	Kicks, Goals, Corrections int
	Error                     struct{ Median, P99 float64 } `json:"ball_error_m"`
	ErrorNow                  struct{ Median, P99 float64 } `json:"ball_error_same_instant_m"`
}

func playPitch(t *testing.T, flags string) (figures pitchFigures) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), strings.Fields("lab pitch --json --seconds 60 --rtt 200ms "+flags), console{&out, io.Discard}); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(out.String()), &figures); err != nil {
		t.Fatal(err)
	}
	return figures
}

func TestPitchLabAloneIsNeverCorrected(t *testing.T) {
	for _, link := range []string{"", "--jitter 30ms --loss 5%"} {
		got := playPitch(t, "--players 1 "+link)
		if got.Kicks < 20 || got.Goals == 0 || got.Corrections != 0 || got.Error.P99 > 0.001 || got.ErrorNow.Median < 0.1 {
			t.Errorf("%s: %+v", link, got)
		}
	}
}

func TestPitchLabDrawsAPredictedBallFourTimesNearer(t *testing.T) {
	for _, link := range []string{"", "--jitter 30ms --loss 5%"} {
		predicted, interpolated := playPitch(t, "--players 4 "+link), playPitch(t, "--players 4 --interpolate-ball "+link)
		if 4*predicted.Error.Median >= interpolated.Error.Median || predicted.Error.P99 < 0.1 {
			t.Errorf("%s: predicted %+v, interpolated %+v", link, predicted, interpolated)
		}
	}
}

func TestPitchFlagsThatDoNotApplyAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"lab squares --interpolate-ball": "--interpolate-ball is for pitch",
		"lab pitch --players 33":         "--players must be from 1 to 32",
	} {
		if err := run(t.Context(), strings.Fields(args), console{io.Discard, io.Discard}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}
