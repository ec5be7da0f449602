// Code generated from the structs of the game "arena". DO NOT EDIT.

export interface Input {
  /** min=-1,max=1,step=0.05 */
  Forward: number;
  /** min=-1,max=1,step=0.05 */
  Right: number;
  /** angle,hold */
  Yaw: number;
  /** min=-1.55,max=1.55,step=0.0001,hold */
  Pitch: number;
  /** hold */
  Crouch: boolean;
  /** press */
  Jump: boolean;
  /** press */
  Fire: boolean;
  /** press */
  Rocket: boolean;
}

export interface Blast {
  Pos: [number, number, number];
}

export interface Chat {
  /** maxlen=16 */
  Name: string;
  /** maxlen=240 */
  Text: string;
}

export interface Glimpse {
  Before: number;
  Killer: {
    Life: number;
    Stance: {
      Pos: [number, number, number];
      Yaw: number;
      Duck: number;
    };
    Pitch: number;
    /** max=15 */
    Seat: number;
  };
  FigureCount: number;
  FlightCount: number;
  /** len=FigureCount */
  Figures: {
    Life: number;
    Stance: {
      Pos: [number, number, number];
      Yaw: number;
      Duck: number;
    };
    Pitch: number;
    /** max=15 */
    Seat: number;
  }[];
  /** len=FlightCount */
  Flights: {
    Rocket: number;
    Pos: [number, number, number];
    /** min=-32,max=32,step=0.5 */
    Vel: [number, number, number];
  }[];
}

export interface Hello {
  /** maxlen=16 */
  Name: string;
}

export interface Hurt {
  Target: number;
  Damage: number;
  Cause: number;
  From: [number, number, number];
  Push: [number, number, number];
}

export interface Kill {
  Killer: number;
  Victim: number;
  Cause: number;
  Pos: [number, number, number];
}

export interface Pickup {
  /** position,step=0.01 */
  Pos: [number, number, number];
  Health: number;
  Rockets: number;
}

export interface Player {
  /** position,velocity=Vel,step=0.005,tolerance=0.02 */
  Pos: [number, number, number];
  /** step=0.05,tolerance=0.02 */
  Vel: [number, number, number];
  /** angle,step=0.005 */
  Yaw: number;
  /** step=0.02 */
  Pitch: number;
  /** step=0.05 */
  Duck: number;
  /** max=15 */
  Seat: number;
  /** owner */
  Health: number;
  /** owner */
  Rockets: number;
  /** owner */
  Reload: number;
  /** owner */
  Grounded: boolean;
}

export interface Rewind {
  On: boolean;
}

export interface Rocket {
  /** position,velocity=Vel,step=0.01,tolerance=0.02 */
  Pos: [number, number, number];
  /** step=0.05,tolerance=0.02 */
  Vel: [number, number, number];
  /** max=15 */
  Seat: number;
  /** owner */
  Age: number;
}

export interface Scoreboard {
  Seats: {
    Peer: number;
    /** maxlen=16 */
    Name: string;
    Kills: number;
    Deaths: number;
  }[];
}

export interface Shot {
  From: [number, number, number];
  To: [number, number, number];
  Target: number;
  Head: boolean;
  Nearest: number;
  Seen: {
    Pos: [number, number, number];
    Yaw: number;
    Duck: number;
  };
  Live: {
    Pos: [number, number, number];
    Yaw: number;
    Duck: number;
  };
  Alive: boolean;
}

export interface Took {
  Health: number;
  Rockets: number;
}

export interface Tracer {
  From: [number, number, number];
  To: [number, number, number];
  Seat: number;
}

export interface Win {
  Seat: number;
}

export default interface $Game {
  input: Input;
  entities: {
    "Pickup": Pickup;
    "Player": Player;
    "Rocket": Rocket;
  };
  singletons: {
    "Scoreboard": Scoreboard;
  };
  events: {
    "Blast": Blast;
    "Hurt": Hurt;
    "Kill": Kill;
    "Shot": Shot;
    "Took": Took;
    "Tracer": Tracer;
    "Win": Win;
  };
  messages: {
    "Chat": Chat;
    "Glimpse": Glimpse;
    "Hello": Hello;
    "Rewind": Rewind;
  };
}
