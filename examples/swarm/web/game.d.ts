// Code generated from the structs of the game "swarm". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.02 */
  MoveX: number;
  /** min=-1,max=1,step=0.02 */
  MoveY: number;
  Dash: boolean;
}

export interface Gulp {
  /** step=1 */
  X: number;
  /** step=1 */
  Y: number;
  Eater: number;
  Eaten: number;
}

export interface Hunter {
  /** step=0.25,position */
  X: number;
  /** step=0.25,position */
  Y: number;
  /** owner */
  VX: number;
  /** owner */
  VY: number;
  /** step=0.5 */
  Mass: number;
  /** step=0.5 */
  Shield: number;
  Player: number;
  Bot: boolean;
}

export interface Mote {
  /** step=0.25,position */
  X: number;
  /** step=0.25,position */
  Y: number;
  /** angle,step=0.1 */
  Heading: number;
}

export interface Pearl {
  /** step=0.25,position */
  X: number;
  /** step=0.25,position */
  Y: number;
}

export interface Standings {
  Top: {
    Player: number;
    Mass: number;
  }[];
  Rank: number;
  Of: number;
}

export interface Tuning {
  /** min=150,max=900 */
  Radius: number;
  /** min=2000,max=64000 */
  Budget: number;
}

export default interface $Game {
  input: Input;
  entities: {
    "Hunter": Hunter;
    "Mote": Mote;
    "Pearl": Pearl;
  };
  singletons: {};
  events: {
    "Gulp": Gulp;
  };
  messages: {
    "Standings": Standings;
    "Tuning": Tuning;
  };
}
