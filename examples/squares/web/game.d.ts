// Code generated from the structs of the game "squares". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.01 */
  MoveX: number;
  /** min=-1,max=1,step=0.01 */
  MoveY: number;
}

export interface Bot {
  /** step=0.01,velocity=VX */
  X: number;
  /** step=0.01,velocity=VY */
  Y: number;
  /** step=0.1 */
  VX: number;
  /** step=0.1 */
  VY: number;
}

export interface Player {
  /** step=0.01 */
  X: number;
  /** step=0.01 */
  Y: number;
}

export interface ShoveMe {}

export default interface $Game {
  input: Input;
  entities: {
    "Bot": Bot;
    "Player": Player;
  };
  singletons: {};
  events: {};
  messages: {
    "ShoveMe": ShoveMe;
  };
}
