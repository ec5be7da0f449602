package level

import (
	"syscall/js"

	"github.com/foretick/foretick/internal/client"
)

// A pageCache is the page's store of levels, behind the client's own in memory.
type pageCache struct {
	memory Cache
	store  js.Value // a LevelStore of the bridge's levels.js
}

// UseStore is for package bridge. It is here so that a game with no level does not link it.
func (*loader) UseStore(loading *client.Loading, store js.Value) {
	if store.Truthy() {
		loading.Cache = pageCache{loading.Cache, store}
	}
}

func (c pageCache) Get(hash [32]byte) ([]byte, bool) {
	if data, _ := c.memory.Get(hash); data != nil {
		return data, true
	}
	found := c.store.Call("get", bytesOf(hash[:]))
	if !found.Truthy() {
		return nil, found.IsNull()
	}
	data := make([]byte, found.Length())
	js.CopyBytesToGo(data, found)
	return data, true
}

func (c pageCache) Put(hash [32]byte, data []byte) {
	c.memory.Put(hash, data)
	c.store.Call("put", bytesOf(hash[:]), bytesOf(data))
}

func bytesOf(b []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(b))
	js.CopyBytesToJS(array, b)
	return array
}
