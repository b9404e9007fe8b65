import { optionOf } from './arguments';
import { CONNECTION_FORMATS, CONNECTION_OPTIONS, readOptionsOf } from './cluster-input';
import { Arguments, Command, Result, UsageError } from './command';
import { caveatsJson, caveatsOf, formatOf, jsonOutput, markdownOutput } from './output';
import { Analyzer } from '../analysis/engine/analyzer';
import { readPaths, requireObjects, STANDARD_INPUT } from '../analysis/input/files';
import { readCluster } from '../analysis/input/read-cluster';
import { Change, changedUnread, changedVpnAccess, diffConnections, opensTraffic } from '../analysis/map/diff';
import { requireNamespace } from '../analysis/peers';
import { describeOrigin } from '../analysis/policy';
import { text } from '../values/parse';
import { changeJson, objectJson, peersJson } from '../views/reachability/json';
import { picture } from '../views/reachability/picture';
import { changeTable, changeWord, markdownTable, textTable } from '../views/reachability/tables';
import { counted } from '../views/report/markdown';

export const DIFF: Command = {
  name: 'diff',
  usage: 'OLD NEW [OPTIONS]',
  summary: 'Lists the connections that a change opens and closes.',
  options: CONNECTION_OPTIONS,
  details: ['OLD and NEW are each one PATH. OLD may be an empty folder.'],
  statuses: '0 the same connections; 1 not the same, or an object that cannot be read has changed',
  examples: [
    'cdk8s-netfabric diff main/dist dist --output markdown',
    'git show main:shop.yaml | cdk8s-netfabric diff - shop.yaml',
  ],
  run,
};

function run(args: Arguments): Result {
  const format = formatOf(args, CONNECTION_FORMATS);
  const namespace = optionOf(args, 'namespace', text);
  const [before, after] = readBoth(args);
  if (namespace !== undefined) requireNamespace([before.cluster, after.cluster], namespace);

  const changes = diffConnections(before, after, namespace);
  const unread = [...changedUnread(before, after), ...changedVpnAccess(before, after)].map(({ origin }) => origin);
  const status = changes.length > 0 || unread.length > 0 ? 1 : 0;
  const notes = [
    ...unread.map((origin) => `${describeOrigin(origin)} has changed and cannot be read, so more may open or close`),
    ...caveatsOf(after.cluster),
  ];
  const summary = summaryOf(changes, after.cluster.unread.length + unread.length > 0);
  switch (format) {
    case 'json': {
      const lists = {
        changes: changes.map(changeJson),
        peers: peersJson(changes),
        changedUnread: unread.map(objectJson),
      };
      return { status, output: jsonOutput({ ...lists, ...caveatsJson(after.cluster) }) };
    }
    case 'markdown':
      return {
        status,
        output: markdownOutput(summary, changes.length > 0 ? [markdownTable(changeTable(changes))] : [], notes),
      };
    case 'mermaid':
      return { status, output: picture(changes.map((change) => ({ ...change, remark: changeWord(change) }))), notes };
    case 'table':
      return {
        status,
        output: changes.length > 0 ? `${textTable(changeTable(changes))}\n\n${summary}.` : `${summary}.`,
        notes,
      };
  }
}

function readBoth(args: Arguments): Analyzer[] {
  const { paths } = args;
  const options = readOptionsOf(args);
  if (paths.length !== 2) throw new UsageError(`${counted(paths.length, 'path')} given; give two, OLD and NEW`);
  if (paths.every((path) => path === STANDARD_INPUT)) throw new UsageError('only one of OLD and NEW can be -');
  return paths.map((path, index) => {
    const objects = readPaths([path]);
    // The first version of an app has nothing before it.
    const mayBeEmpty = index === 0 && path !== STANDARD_INPUT;
    if (!mayBeEmpty) requireObjects(objects, [path]);
    return new Analyzer(readCluster(objects, options));
  });
}

function summaryOf(changes: readonly Change[], isIncomplete: boolean): string {
  if (changes.length === 0) {
    return isIncomplete ? 'No connection changes in what could be read' : 'No connection changes';
  }
  const opened = changes.filter(opensTraffic).length;
  return `This change opens ${counted(opened, 'connection')} and closes ${changes.length - opened}`;
}
