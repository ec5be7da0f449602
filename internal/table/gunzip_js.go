package table

import (
	"errors"
	"io"
)

// Importing compress/gzip would add to every page's download, even unused.
func gunzip(io.Reader) (io.Reader, error) { return nil, errors.New("a js build does not read gzip") }
