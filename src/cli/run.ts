import { readFileSync } from 'fs';
import { APPLY } from './apply';
import { parseArguments } from './arguments';
import { Command, FAILURE, Result, Terminal, UsageError } from './command';
import { DIFF } from './diff';
import { commandHelp, PROGRAM, programHelp } from './help';
import { LINT } from './lint';
import { MAP } from './map';
import { PLAN } from './plan';
import { REACH } from './reach';
import { VPN_PROFILE } from './vpn-profile';
import { VPN_STATUS } from './vpn-status';
import { show, suggest } from '../values/prop-path';
import { terminalText } from '../views/reachability/tables';

const COMMANDS: readonly Command[] = [REACH, MAP, DIFF, LINT, PLAN, APPLY, VPN_PROFILE, VPN_STATUS];
const HELP_FLAGS = ['--help', '-h'];

/** What a run of the program writes at its end. */
export interface Outcome {
  readonly status: number;
  readonly stdout: string;
  readonly stderr: string;
}

const NO_TERMINAL: Terminal = { print: () => undefined };

export async function run(argv: readonly string[], terminal: Terminal = NO_TERMINAL): Promise<Outcome> {
  if (argv.length === 0) return { status: FAILURE, stdout: '', stderr: `${programHelp(COMMANDS)}\n` };
  try {
    const { status, output, notes = [] } = await dispatch(argv, terminal);
    return { status, stdout: `${output}\n`, stderr: notes.map((note) => `Note: ${terminalText(note)}\n`).join('') };
  } catch (error) {
    return { status: FAILURE, stdout: '', stderr: describeError(error, argv[0]) };
  }
}

function dispatch([name, ...rest]: readonly string[], terminal: Terminal): Result | Promise<Result> {
  if (name === '--version') return { status: 0, output: version() };
  if (name === 'help' && rest.length > 0) return { status: 0, output: commandHelp(commandCalled(rest[0])) };
  if (name === 'help' || HELP_FLAGS.includes(name)) return { status: 0, output: programHelp(COMMANDS) };
  const command = commandCalled(name);
  if (rest.some((argument) => HELP_FLAGS.includes(argument))) return { status: 0, output: commandHelp(command) };
  return command.run(parseArguments(command, rest), terminal);
}

function commandCalled(name: string): Command {
  const command = COMMANDS.find((each) => each.name === name);
  if (command) return command;
  const names = COMMANDS.map((each) => each.name);
  throw new UsageError(`${show(name)} is not a command; ${suggest(name, names)}`);
}

function version(): string {
  return JSON.parse(readFileSync(require.resolve('cdk8s-netfabric/package.json'), 'utf8')).version;
}

function describeError(error: unknown, commandName: string): string {
  const { name, message, stack } = error as Error;
  // Bad input is a plain Error. Anything else is a fault of this program.
  if (name !== 'Error') return `${PROGRAM}: internal error\n${stack}\n`;
  const topic = COMMANDS.some((command) => command.name === commandName) ? ` ${commandName}` : '';
  const pointer = error instanceof UsageError ? `Run "${PROGRAM}${topic} --help" for usage.\n` : '';
  return `${PROGRAM}: ${terminalText(message)}\n${pointer}`;
}
