//go:build !js

package table

import (
	"compress/gzip"
	"fmt"
	"io"
)

func gunzip(r io.Reader) (io.Reader, error) {
	text, err := gzip.NewReader(r)
	if err != nil {
		return nil, fmt.Errorf("not a gzip file: %w", err)
	}
	return text, nil
}
