// Code generated from the structs of the game "mine". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.05 */
  Move: {
    X: number;
    Y: number;
  };
  /** min=-1,max=1,step=0.05,hold */
  Aim: {
    X: number;
    Y: number;
  };
  Swing: boolean;
  /** max=7 */
  Build: number;
  /** press */
  Use: boolean;
}

export interface Chest {
  /** position,step=0.5 */
  Pos: {
    X: number;
    Y: number;
  };
  /** len=Count,max=7 */
  Loot: number[];
  Count: number;
}

export interface Door {
  /** position,step=0.5 */
  Pos: {
    X: number;
    Y: number;
  };
  Open: boolean;
}

export interface Hit {
  Monster: number;
}

export interface Match {
  Countdown: number;
  Score: number;
}

export interface Miner {
  /** position,step=0.02 */
  Pos: {
    X: number;
    Y: number;
  };
  /** step=0.1 */
  Aim: {
    X: number;
    Y: number;
  };
  Cooldown: number;
  Rest: number;
  /** server */
  Health: number;
  /** server,owner */
  Faints: bigint;
  /** len=Count,max=7,owner */
  Bag: number[];
  /** owner */
  Count: number;
}

export interface Monster {
  /** position,step=0.05 */
  Pos: {
    X: number;
    Y: number;
  };
  Health: number;
}

export interface Tile {
  /** max=7 */
  Item: number;
  /** max=3 */
  Cracks: number;
}

export interface Cave {
  Depth: number;
  Start: {
    X: number;
    Y: number;
  };
  Stairs: {
    X: number;
    Y: number;
  };
  Water: Uint8Array;
}

export default interface $Game {
  input: Input;
  level: Cave;
  entities: {
    "Chest": Chest;
    "Door": Door;
    "Miner": Miner;
    "Monster": Monster;
  };
  singletons: {
    "Match": Match;
  };
  events: {
    "Hit": Hit;
  };
  messages: {};
  grids: {
    "Tile": Tile;
  };
}
