package smallfmt_test

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/foretick/foretick/internal/smallfmt"
)

func TestMessagesReadAsFmtWritesThem(t *testing.T) {
	for format, args := range map[string][]any{
		"plain":              nil,
		"%d of %d, then %s.": {-3, uint8(200), "100% done"},
		"%v %v %v %v":        {time.Second, float32(0.1), 1e40, reflect.TypeFor[[]int]()},
		"%q and %q":          {"a\n\"b\"", []byte("\xff<")},
		"%.3q, %.80q":        {"Zoëtrope", "short"},
		"%w after %v: %w":    {io.EOF, time.Minute, io.ErrClosedPipe},
	} {
		if got, want := smallfmt.Errorf(format, args...).Error(), fmt.Errorf(format, args...).Error(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorsAreWrapped(t *testing.T) {
	err := smallfmt.Errorf("%w: %w", io.EOF, io.ErrClosedPipe)
	if !errors.Is(err, io.EOF) || !errors.Is(err, io.ErrClosedPipe) || errors.Is(err, io.ErrShortWrite) {
		t.Errorf("%v wraps the wrong errors", err)
	}
}
