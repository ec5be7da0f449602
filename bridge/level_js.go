package bridge

import (
	"syscall/js"

	"github.com/foretick/foretick/internal/client"
)

// A pageCache is the page's store of levels, behind the client's own in memory.
type pageCache struct {
	memory client.LevelCache
	store  js.Value // a LevelStore of levels.js
}

// bindLevel gives a client the page's store, and lets the page read its level.
func bindLevel(h *handle, core *client.Client, store js.Value) {
	if core.Loading.Loader == nil {
		return
	}
	if store.Truthy() {
		core.Loading.Cache = pageCache{core.Loading.Cache, store}
	}
	h.add("level", func([]js.Value) any { return address(core.Loaded.Level.Data) })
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
