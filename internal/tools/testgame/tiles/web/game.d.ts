// Code generated from the structs of the game "tiles". DO NOT EDIT.

export interface Input {
  /** step=1,hold */
  X: number;
  Paint: number;
  /** press */
  Use: boolean;
}

export interface Digger {
  /** position */
  Pos: [number, number];
}

export interface Door {
  Open: boolean;
}

export type Tile = number;

export interface Voxel {
  Lit: boolean;
  /** min=-8,max=7 */
  Ore: bigint;
  /** min=0,max=1,step=0.25 */
  Shade: [number, number];
}

export default interface $Game {
  input: Input;
  entities: {
    "Digger": Digger;
    "Door": Door;
  };
  singletons: {};
  events: {};
  messages: {};
  grids: {
    "Tile": Tile;
    "Voxel": Voxel;
  };
}
