import { listOptionOf, optionOf } from './arguments';
import { Arguments, OptionSpec, UsageError } from './command';
import { outputOption } from './output';
import { Analyzer } from '../analysis/engine/analyzer';
import { readPaths, requireObjects } from '../analysis/input/files';
import { InputObject } from '../analysis/input/objects';
import { readCluster, ReadOptions } from '../analysis/input/read-cluster';
import { calicoVersion, unreadKind } from '../analysis/options';
import { cidr } from '../values/address';
import { text } from '../values/parse';

/** What the manifests may not say about their cluster. */
export const CLUSTER_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  'pod-cidr': {
    value: 'CIDR',
    repeats: true,
    help: 'The pods\' range. Without it, a CIDR that could match a pod gives "depends"',
  },
  'service-cidr': { value: 'CIDR', repeats: true, help: "The Services' range" },
  'node-cidr': { value: 'CIDR', repeats: true, help: "The nodes' range" },
  'calico-version': { value: 'VERSION', help: 'Such as 3.30. By default that of the input, or the newest that fits' },
  'default-namespace': { value: 'NAME', help: 'The namespace of objects that name none' },
  'ignore-kind': {
    value: 'KIND',
    repeats: true,
    help: 'A kind that cannot be read but holds no policy, such as HelmRelease',
  },
};

/** The formats of a list of connections. */
export const CONNECTION_FORMATS = ['table', 'json', 'markdown', 'mermaid'] as const;

/** The options of the commands that list connections. */
export const CONNECTION_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  namespace: { value: 'NAME', short: 'n', help: 'Only connections with an end in this namespace' },
  ...outputOption(CONNECTION_FORMATS),
  ...CLUSTER_OPTIONS,
};

export function readOptionsOf(args: Arguments): ReadOptions {
  return {
    podCidrs: listOptionOf(args, 'pod-cidr', cidr),
    serviceCidrs: listOptionOf(args, 'service-cidr', cidr),
    nodeCidrs: listOptionOf(args, 'node-cidr', cidr),
    ordering: optionOf(args, 'calico-version', calicoVersion),
    defaultNamespace: optionOf(args, 'default-namespace', text),
    ignoreKinds: listOptionOf(args, 'ignore-kind', unreadKind),
  };
}

/** The objects of the command's paths, of which there is at least one. */
export function objectsOf(args: Arguments, onEmpty?: (path: string) => void): InputObject[] {
  if (args.paths.length === 0) throw new UsageError('no PATH is given; name a file, a folder, or - for standard input');
  const objects = readPaths(args.paths, onEmpty);
  requireObjects(objects, args.paths);
  return objects;
}

/** The cluster of the command's paths. */
export function analyzerOf(args: Arguments): Analyzer {
  const options = readOptionsOf(args);
  return new Analyzer(readCluster(objectsOf(args), options));
}
