// Package e2e and the packages below it hold only tests, which run on real sockets
// or in a headless Chromium. Each folder is a package of its own, so that they run
// in parallel:
//
//   - sockets: a host and its clients, on each transport
//   - web: transport/web in a browser
//   - bridge: the JavaScript API
//   - arena, mine, pitch, squares and swarm: the examples' pages
//   - starter: the game that "foretick new" writes
//
// Every test that needs chromedp belongs here. A user's go.sum lists what the tests
// of each imported package import, so anywhere else it would be in theirs.
package e2e
