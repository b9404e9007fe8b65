import { parseArgs } from 'util';
import { Arguments, Command, UsageError } from './command';
import { optional, Parser } from '../values/parse';
import { PropPath, show, suggest } from '../values/prop-path';

export function parseArguments(command: Command, argv: readonly string[]): Arguments {
  const config = Object.entries(command.options).map(
    ([name, { value, short }]) => [name, { type: value ? 'string' : 'boolean', ...(short && { short }) }] as const,
  );
  // Not strict, so that the errors below can suggest a fix.
  const { tokens } = parseArgs({ args: [...argv], options: Object.fromEntries(config), strict: false, tokens: true });

  const paths: string[] = [];
  const options: Record<string, string[]> = {};
  for (const token of tokens) {
    if (token.kind === 'positional') paths.push(token.value);
    if (token.kind !== 'option') continue;
    const { name, rawName, value } = token;
    if (!Object.hasOwn(command.options, name)) {
      throw new UsageError(`${show(rawName)} is not an option; ${suggest(name, Object.keys(command.options), '--')}`);
    }
    const spec = command.options[name];
    if (spec.value && (value === undefined || value.startsWith('--'))) {
      throw new UsageError(`--${name} needs a ${spec.value}`);
    }
    if (!spec.value && value !== undefined) throw new UsageError(`--${name} takes no value`);
    if (options[name] && !spec.repeats) throw new UsageError(`--${name} is given twice; give it once`);
    options[name] = [...(options[name] ?? []), value ?? ''];
  }
  return { paths, options };
}

/** The parser's errors start with `<owner>: `, and here the program's name takes that place. */
function parseValue<T>(name: string, parse: Parser<T>, value: unknown): T {
  try {
    return parse(value, new PropPath('', `--${name}`));
  } catch (error) {
    throw new UsageError((error as Error).message.replace(/^: /, ''));
  }
}

export function optionOf<T>({ options }: Arguments, name: string, parse: Parser<T>): T | undefined {
  return parseValue(name, optional(parse), options[name]?.[0]);
}

export function requiredOptionOf<T>(args: Arguments, name: string, parse: Parser<T>): T {
  const value = optionOf(args, name, parse);
  if (value === undefined) throw new UsageError(`--${name} is required`);
  return value;
}

/** An option that may be repeated, or list its values with commas. */
export function listOptionOf<T>({ options }: Arguments, name: string, parse: Parser<T>): T[] | undefined {
  return options[name]?.flatMap((value) => value.split(',')).map((value) => parseValue(name, parse, value));
}
