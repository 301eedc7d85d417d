// The events of stdlib/runtime/viewed/viewed.h, and the state in which the server keeps them.
interface Leaf {
  scalar: string;
  shape: number[];
  role: "plain" | "samples" | "origin" | "directions" | "lengths";
  member: string;
  start: number;
  bytes: number;
  least: number;
  greatest: number;
  bright: number;
  flatness: number;
}
interface Port { name: string; type: string; help: string; ofStrands: number; leaves: Leaf[] }
interface Ports { number: number; serial: string; space: string; grid: number[]; ports: Port[]; warnings?: string[] }
interface Input { name: string; type: string; help: string; default: string; scalar: string; shape: number[]; takesFile: number; isRequired: number; words: string[] }
interface Program { number: number; hasStrands: number; inputs: Input[]; otherWords: string[] }
interface Run {
  event: "outputs" | "progress" | "failed";
  number: number;
  serial?: string;
  message?: string;
  printed?: string;
  steps: number;
  active: number;
  stable: number;
  seconds: number;
  fraction: number;
  isOver: number;
}
interface State {
  version: number;
  file: string;
  isData: boolean;
  options: string[];
  isCompiling: boolean;
  hasErrors?: boolean;
  messages?: string;
  program?: Program;
  inputs?: Ports;
  outputs?: Ports;
  run?: Run;
}

/** Samples on a grid. Lists go by the grid's axes, fastest first; steps count scalars. */
interface Raster {
  name: string;
  memory: number;
  leaf: Leaf;
  sizes: number[];
  steps: number[];
  frames: { count: number; step: number };
  mayBeColour: boolean;
  space: string;
  origin: number[];
  axes: number[][];
}
type Kind = "raster" | "mesh" | "points" | "paths" | "plot" | "table";
/** What one panel shows: a port, or an image within it. */
interface Item {
  key: string;
  /** The ways to show it, the likeliest first. */
  kinds: Kind[];
  port: Port;
  from: Ports;
  leaves: Leaf[];
  raster?: Raster;
  under?: Raster;
}
interface View { parts: HTMLElement[]; show(item: Item): Promise<void>; close?(): void }

// Debian's builds of these come without types.
declare const THREE: any;
declare const Chart: any;
