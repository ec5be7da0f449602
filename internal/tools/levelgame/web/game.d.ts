// Code generated from the structs of the game "levelgame". DO NOT EDIT.

export interface Input {
  Move: number;
}

export interface Go {
  Number: number;
}

export interface Walker {
  Level: number;
  X: number;
}

export interface Map {
  Number: number;
  Name: string;
  Noise: Uint8Array;
  Heights: Float32Array;
  Walls: {
    Solid: boolean;
    From: [number, number];
    Keys: number[];
  }[];
}

export default interface $Game {
  input: Input;
  level: Map;
  entities: {
    "Walker": Walker;
  };
  singletons: {};
  events: {};
  messages: {
    "Go": Go;
  };
}
