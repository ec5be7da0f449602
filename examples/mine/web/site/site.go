// Package site describes the mine's page, for the command and for the page's tests.
package site

import "github.com/foretick/foretick/internal/tools/demo"

// Demo draws the mine on a 2D canvas.
var Demo = &demo.Demo{
	Title:   "Mine",
	Tagline: "Dig, build and open doors with no wait for the server. Open a second window to bring a friend.",
	Dir:     "examples/mine/web",
}
