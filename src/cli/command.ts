/** Bad input, bad usage or a crash. Node's own 1 would read as "denied". */
export const FAILURE = 2;

/** `apply` has changed nothing, or would not. */
export const REFUSED = 3;

export interface OptionSpec {
  /** What stands for the value in the help, such as `CIDR`. A flag has none. */
  readonly value?: string;
  readonly short?: string;
  readonly repeats?: boolean;
  readonly help: string;
}

/** A command's arguments. Each option has all the values that it was given; a flag has one empty string. */
export interface Arguments {
  readonly paths: readonly string[];
  readonly options: Readonly<Record<string, readonly string[] | undefined>>;
}

export interface Result {
  readonly status: number;
  /** For standard output, without the last line break. */
  readonly output: string;
  /** Lines for standard error, so that the output can be piped. */
  readonly notes?: readonly string[];
}

/** For a command that takes long, or has to ask. */
export interface Terminal {
  /** Writes a line to standard output at once. */
  readonly print: (line: string) => void;
  /** Undefined if no person is there to answer. */
  readonly ask?: (question: string) => Promise<string>;
}

/** One subcommand. A new one is a file that exports one of these, and a line in `COMMANDS`. */
export interface Command {
  readonly name: string;
  /** The arguments after the name, such as `PATH... [OPTIONS]`. */
  readonly usage: string;
  /** True for a command that takes no PATH. */
  readonly readsNoManifests?: boolean;
  readonly summary: string;
  readonly options: Readonly<Record<string, OptionSpec>>;
  /** Without 2, which all commands share. */
  readonly statuses: string;
  /** Paragraphs that follow the options. */
  readonly details?: readonly string[];
  readonly examples: readonly string[];
  readonly run: (args: Arguments, terminal: Terminal) => Result | Promise<Result>;
}

/** A mistake on the command line. Its message is followed by a pointer to the help. */
export class UsageError extends Error {}
