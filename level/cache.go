package level

import (
	"slices"
	"sync"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/internal/inspect"
)

// defaultCacheSize is the bytes of the cache that each client starts with.
const defaultCacheSize = 2 * MaxSize

// A Cache keeps levels by their SHA-256, so that a client need not download them again. A
// client checks each entry against its hash, and downloads the level if they differ. It calls
// the methods within Frame, so they should not block. Neither side may change the data.
type Cache interface {
	// Get returns a level's data, or nil. A cache that needs time returns false for done,
	// and is asked again in each frame, for up to 2 s.
	Get(hash [32]byte) (data []byte, done bool)
	// Put is given each level that has been downloaded.
	Put(hash [32]byte, data []byte)
}

// UseCache replaces a client's cache, which by default is its own NewCache of 32 MiB. With
// nil, it downloads every level.
func UseCache(c foretick.AnyClient, cache Cache) {
	loading := &inspect.Client(c).Loading
	if loading.Loader == nil {
		panic("foretick: this game has no level to cache; pass level.Kind[T]() to NewGame")
	}
	if cache == nil {
		cache = NewCache(0)
	}
	loading.Cache = cache
}

// NewCache returns a cache in memory, which drops the least recently used levels to stay
// within the given bytes. Any number of clients and goroutines may share it.
func NewCache(maxBytes int) Cache { return &memoryCache{maxBytes: maxBytes} }

// entryOverhead is about what an entry takes besides its data. It bounds how many there are.
const entryOverhead = 1024

type memoryCache struct {
	maxBytes int

	mu      sync.Mutex
	bytes   int
	entries []entry // the most recently used is last
}

type entry struct {
	hash [32]byte
	data []byte
}

func (e entry) size() int { return max(len(e.data), entryOverhead) }

func (c *memoryCache) Get(hash [32]byte) ([]byte, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, found := c.remove(hash)
	if found {
		c.add(e)
	}
	return e.data, true
}

func (c *memoryCache) Put(hash [32]byte, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(hash)
	c.add(entry{hash, data})
}

func (c *memoryCache) remove(hash [32]byte) (e entry, found bool) {
	i := slices.IndexFunc(c.entries, func(e entry) bool { return e.hash == hash })
	if i < 0 {
		return e, false
	}
	e = c.entries[i]
	c.bytes -= e.size()
	c.entries = slices.Delete(c.entries, i, i+1)
	return e, true
}

func (c *memoryCache) add(e entry) {
	if e.size() > c.maxBytes {
		return
	}
	for c.bytes+e.size() > c.maxBytes {
		c.remove(c.entries[0].hash)
	}
	c.bytes += e.size()
	c.entries = append(c.entries, e)
}
