package declare_test

import (
	"fmt"

	"github.com/foretick/foretick"
	"github.com/foretick/foretick/bridge/declare"
)

func ExampleTypeScript() {
	type Input struct{ Jump bool }
	type Crate struct {
		Pos    [2]float32 `net:"step=0.01"`
		Holder foretick.ID
		Seed   uint64
	}
	fmt.Print(declare.TypeScript(foretick.NewGame[Input]("crates", foretick.Config{}, foretick.Replicated[Crate]())))
	// Output:
	// // Code generated from the structs of the game "crates". DO NOT EDIT.
	//
	// export interface Input {
	//   Jump: boolean;
	// }
	//
	// export interface Crate {
	//   /** step=0.01 */
	//   Pos: [number, number];
	//   Holder: number;
	//   Seed: bigint;
	// }
	//
	// export default interface $Game {
	//   input: Input;
	//   entities: {
	//     "Crate": Crate;
	//   };
	//   singletons: {};
	//   events: {};
	//   messages: {};
	// }
}
