package udp

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"

	"github.com/flynn/noise"
)

const keySize = 32

var keyText = base64.RawURLEncoding.Strict()

// A Key is a server's static key pair. Keep it across restarts and the
// server's address stays the same. Printing or logging a Key shows only its
// public half; MarshalText gives the secret. The zero Key holds nothing.
type Key struct {
	pair func() noise.DHKey // a closure, which fmt cannot look into
}

// GenerateKey returns a new random Key.
func GenerateKey() Key {
	private := make([]byte, keySize)
	_, _ = rand.Read(private) // never fails
	return keyFrom(private)
}

func keyFrom(private []byte) Key {
	pair, err := suite.GenerateKeypair(fixedRandom(private))
	if err != nil {
		panic(err) // any 32 bytes are an X25519 key
	}
	return Key{func() noise.DHKey { return pair }}
}

// String returns the public half, as it appears in an address.
func (k Key) String() string {
	if k.pair == nil {
		return ""
	}
	return keyText.EncodeToString(k.pair().Public)
}

// LogValue keeps log/slog from calling MarshalText.
func (k Key) LogValue() slog.Value { return slog.StringValue(k.String()) }

// MarshalText returns the private key. Store it as you would a password.
func (k Key) MarshalText() ([]byte, error) {
	if k.pair == nil {
		return nil, errors.New("udp: the key is empty")
	}
	return keyText.AppendEncode(nil, k.pair().Private), nil
}

// UnmarshalText reads what MarshalText wrote.
func (k *Key) UnmarshalText(text []byte) error {
	private, err := decodeKey(string(text))
	if err != nil {
		return fmt.Errorf("udp: %w", err)
	}
	*k = keyFrom(private)
	return nil
}

func decodeKey(text string) ([]byte, error) {
	key, err := keyText.DecodeString(text)
	if err != nil || len(key) != keySize {
		return nil, errors.New("a key is 43 characters of base64url")
	}
	return key, nil
}
