// Code generated from the structs of the game "testgame". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.01 */
  Move: number;
  /** step=0.25,hold */
  Aim: number;
  /** press */
  Fire: boolean;
}

export interface Beat {
  Tick: number;
}

export interface Board {
  Tick: number;
}

export interface Count {
  Tick: number;
}

export interface Fired {
  Aim: number;
  Rocket: number;
}

export interface Hello {
  /** maxlen=16 */
  Name: string;
}

export interface Kick {
  /** maxlen=64 */
  Reason: string;
}

export interface Mote {
  /** step=0.01 */
  Pos: [number, number, number];
  /** angle */
  Spin: number;
}

export interface Rocket {
  Age: number;
}

export interface Sampler {
  Bool: boolean;
  I64: bigint;
  I8: number;
  U8: number;
  I16: number;
  U16: number;
  I32: number;
  U32: number;
  U64: bigint;
  Int: number;
  Uint: number;
  F32: number;
  /** maxlen=8 */
  Text: string;
  F64: number;
  ID: number;
  Nested: [{
    /** maxlen=4 */
    Tag: string;
    Grid: [number[], number[]];
  }, {
    /** maxlen=4 */
    Tag: string;
    Grid: [number[], number[]];
  }];
}

export interface Ship {
  X: number;
  Aim: number;
  /** maxlen=16 */
  Name: string;
}

export interface Stash {
  Tick: number;
  Slots: number[];
}

export default interface $Game {
  input: Input;
  entities: {
    "Mote": Mote;
    "Rocket": Rocket;
    "Ship": Ship;
  };
  singletons: {
    "Board": Board;
    "Stash": Stash;
  };
  events: {
    "Beat": Beat;
    "Fired": Fired;
  };
  messages: {
    "Count": Count;
    "Hello": Hello;
    "Kick": Kick;
    "Sampler": Sampler;
  };
}
