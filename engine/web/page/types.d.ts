// What the module gives as JSON. `src/picture.rs` and `src/welcome.rs` have the meanings.

export type Point = [number, number];

export interface Welcome {
  room: string;
  player: number;
  seats: number;
  bots: string[];
}

export interface Disc {
  player: number;
  at: Point;
  radius: number;
  isCharging: boolean;
  isFading: boolean;
  reloading: number;
  knockouts: number;
}

export interface Gauges {
  pingMs: number | null;
  bytesUp: number;
  bytesDown: number;
  pendingInputs: number;
  corrections: number;
  lastCorrection: number;
  bufferedSnapshots: number;
}

export interface Picture {
  side: number;
  sight: number;
  own: Disc | null;
  others: Disc[];
  ghosts: Disc[];
  shots: { from: Point; to: Point; victim: number | null }[];
  hits: { shooter: number; victim: number }[];
  gauges: Gauges;
  ending: string | null;
}

export interface Preset {
  name: string;
  ping: number;
  jitter: number;
  loss: number;
}
