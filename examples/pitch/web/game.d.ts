// Code generated from the structs of the game "pitch". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.05 */
  MoveX: number;
  /** min=-1,max=1,step=0.05 */
  MoveY: number;
  Kick: boolean;
}

export interface Ball {
  Disc: {
    /** step=0.01,position,velocity=Vel */
    Pos: {
      X: number;
      Y: number;
    };
    /** step=0.1 */
    Vel: {
      X: number;
      Y: number;
    };
    /** rides */
    On: number;
  };
  Wait: number;
}

export interface Ferry {
  /** step=0.01,position */
  Pos: {
    X: number;
    Y: number;
  };
  /** angle */
  Phase: number;
}

export interface Goal {
  Team: number;
}

export interface Kick {
  By: number;
  At: {
    X: number;
    Y: number;
  };
}

export interface Player {
  Disc: {
    /** step=0.01,position,velocity=Vel */
    Pos: {
      X: number;
      Y: number;
    };
    /** step=0.1 */
    Vel: {
      X: number;
      Y: number;
    };
    /** rides */
    On: number;
  };
  Team: number;
  Recovery: number;
}

export interface Prefer {
  Mode: number;
}

export interface Score {
  Goals: [number, number];
}

export default interface $Game {
  input: Input;
  entities: {
    "Ball": Ball;
    "Ferry": Ferry;
    "Player": Player;
  };
  singletons: {
    "Score": Score;
  };
  events: {
    "Goal": Goal;
    "Kick": Kick;
  };
  messages: {
    "Prefer": Prefer;
  };
}
