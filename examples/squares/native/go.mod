module github.com/foretick/foretick/examples/squares/native

go 1.26.0

require (
	github.com/foretick/foretick v0.0.0
	github.com/hajimehoshi/ebiten/v2 v2.8.8
)

require (
	github.com/ebitengine/hideconsole v1.0.0 // indirect
	github.com/ebitengine/purego v0.8.0 // indirect
	github.com/flynn/noise v1.1.0 // indirect
	github.com/jezek/xgb v1.1.1 // indirect
	golang.org/x/crypto v0.60.0 // indirect
	golang.org/x/sync v0.8.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
)

replace github.com/foretick/foretick => ../../..
