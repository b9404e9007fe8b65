import { Command, FAILURE, OptionSpec } from './command';

export const PROGRAM = 'cdk8s-netfabric';

const PATHS = 'A PATH is a YAML or JSON file, a folder of them, or - for standard input.';

function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n');
}

function examples(lines: readonly string[]): string {
  return ['Examples:', ...lines.map((line) => `  ${line}`)].join('\n');
}

export function programHelp(commands: readonly Command[]): string {
  return [
    "Says what a cluster's network policies let through, and applies manifests to a cluster safely.",
    `Usage: ${PROGRAM} COMMAND PATH... [OPTIONS]`,
    `Commands:\n${columns(commands.map(({ name, summary }) => [name, summary]))}`,
    PATHS,
    examples(commands.map((command) => command.examples[0])),
    `Run "${PROGRAM} COMMAND --help" for a command's options, or "${PROGRAM} --version".`,
  ].join('\n\n');
}

export function commandHelp(command: Command): string {
  const synopsis = (name: string, { short, value }: OptionSpec): string =>
    `${short ? `-${short}, ` : '    '}--${name}${value ? ` ${value}` : ''}`;
  return [
    command.summary,
    `Usage: ${PROGRAM} ${command.name} ${command.usage}`,
    ...(command.readsNoManifests ? [] : [PATHS]),
    `Options:\n${columns(Object.entries(command.options).map(([name, spec]) => [synopsis(name, spec), spec.help]))}`,
    ...(command.details ?? []),
    `Exit status: ${command.statuses}; ${FAILURE} bad input or usage.`,
    examples(command.examples),
  ].join('\n\n');
}
