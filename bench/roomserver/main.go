// Command roomserver is the server that `foretick bench room` builds and measures.
// It is a program of its own, as a game's server is, so that its memory holds
// nothing of the foretick command's demos and charts.
package main

import (
	"log"
	"os"

	"github.com/foretick/foretick/bench"
)

func main() {
	if err := bench.ServeRoom(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}
