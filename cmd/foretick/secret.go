package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// readSecrets returns the words of a file. Its error leaves the path out, since that
// may be the secret itself, given by mistake.
func readSecrets(flag, path string) ([]string, error) {
	text, err := os.ReadFile(path)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("--%s takes the path of a file, and that cannot be read: %w", flag, failed.Err)
	}
	return strings.Fields(strings.TrimPrefix(string(text), "\ufeff")), err
}
