import { calicoNodeOf, defaultObject } from './installs';
import { Situation } from './situation';
import { felixVariable, SET_BY_PROPS } from '../../calico/felix/owned';
import { advice, Notice, refusal } from '../notices';
import { KubeObject, ObjectSet, titleOf } from '../objects';
import { networkedPods } from '../pods';
import { appliedFields } from '../takeover';

/** Settings that a cluster relies on, with Felix's default in lower case. None may return to it unasked. */
const VITAL_DEFAULTS: Readonly<Record<string, readonly string[]>> = {
  wireguardEnabled: ['false'],
  wireguardEnabledV6: ['false'],
  wireguardHostEncryptionEnabled: ['false'],
  wireguardListeningPort: ['51820'],
  bpfEnabled: ['false'],
  nftablesMode: ['disabled', 'auto'],
  awsSrcDstCheck: ['donothing'],
};

/** Nodes that disagree on these cannot talk. */
const VXLAN_DEFAULTS: Readonly<Record<string, string>> = { vxlanPort: '4789', vxlanVNI: '4096' };

/** calico-node writes these into the `default` object by itself, and they switch nothing on. */
const HARMLESS_FIELDS = [
  'bpfLogLevel',
  'bpfConnectTimeLoadBalancing',
  'bpfHostNetworkedNATWithoutCTLB',
  'floatingIPs',
  'nftablesMode',
];

/** The value that Felix uses on a node without settings of its own, in lower case. A variable beats the object. */
export function felixValue(field: string, state: ObjectSet): string | undefined {
  const value =
    calicoNodeOf(state)?.env.get(felixVariable(field)) || defaultObject('FelixConfiguration', state)?.spec?.[field];
  return value === undefined ? undefined : String(value).toLowerCase();
}

export function checkFelix(situation: Situation): Notice[] {
  const { app, live } = situation;
  const installs = calicoNodeOf(app.objects) !== undefined;
  if (!installs && app.objects.ofCalicoKind('FelixConfiguration').length === 0) return [];
  const ofInstall = installs && calicoNodeOf(live) ? [unstatedSettings, clearedSettings, podToHost, keptFields] : [];
  return [vxlanChanges, beatingVariables, perNodeSettings, ...ofInstall].flatMap((check) => check(situation));
}

function unstatedSettings({ app, live, after, manager }: Situation): Notice[] {
  const liveObject = defaultObject('FelixConfiguration', live);
  const ownFields = (liveObject && appliedFields(liveObject, manager).spec) ?? {};
  const { env, daemonSet } = calicoNodeOf(live)!;
  // What the app stated last time, it may take back by saying nothing.
  const wasStated = (field: string): boolean =>
    env.has(felixVariable(field)) ? appliedVariables(daemonSet, manager).has(felixVariable(field)) : field in ownFields;

  return Object.entries(VITAL_DEFAULTS).flatMap(([field, defaults]) => {
    const was = felixValue(field, live);
    if (was === undefined || defaults.includes(was) || was === felixValue(field, after)) return [];
    if (felixValue(field, app.objects) !== undefined || wasStated(field)) return [];
    const fix = `state it with ${SET_BY_PROPS[field] ?? `felix.${field}`}, to keep it or to change it`;
    return [
      refusal('setting-not-stated', `Felix runs with ${field}: ${was}, which the app would end in silence; ${fix}`),
    ];
  });
}

/** The variables of calico-node that the app's last apply stated, in upper case. */
function appliedVariables(daemonSet: KubeObject, manager: string): Set<string> {
  const env = appliedFields(daemonSet, manager).spec?.template?.spec?.containers?.['calico-node']?.env ?? {};
  return new Set(Object.keys(env).map((name) => name.toUpperCase()));
}

function vxlanChanges({ live, after }: Situation): Notice[] {
  const hasVxlan = live.ofCalicoKind('IPPool').some(({ spec }) => (spec?.vxlanMode ?? 'Never') !== 'Never');
  if (!hasVxlan || networkedPods(live).length === 0) return [];
  return Object.entries(VXLAN_DEFAULTS).flatMap(([field, fallback]) => {
    const [was, is] = [live, after].map((state) => felixValue(field, state) ?? fallback);
    const problem = `${field} would go from ${was} to ${is}, and nodes that differ cannot talk`;
    return was === is ? [] : [refusal('datapath-change', `${problem}; set it to ${was} in felix`)];
  });
}

function clearedSettings({ live, after, manager }: Situation): Notice[] {
  const [before, now] = [live, after].map((state) => calicoNodeOf(state)!);
  const ownVariables = appliedVariables(before.daemonSet, manager);
  const variables = [...before.env]
    .filter(([name]) => name.startsWith('FELIX_') && !now.env.has(name) && !ownVariables.has(name))
    .map(([name, value]) => (value === undefined ? name : `${name}=${value}`));

  const [oldObject, newObject] = [live, after].map((state) => defaultObject('FelixConfiguration', state));
  const ownFields = (oldObject && appliedFields(oldObject, manager).spec) ?? {};
  const fields = Object.entries(oldObject?.spec ?? {})
    .filter(([field]) => newObject?.spec?.[field] === undefined && !(field in ownFields))
    .map(([field, value]) => `${field}: ${JSON.stringify(value)}`);

  const cleared = (subject: string, settings: readonly string[]): Notice[] => {
    const problem = `${subject} has ${settings.join(', ')}, which may survive another tool's apply and beat the app`;
    return settings.length > 0
      ? [advice('setting-cleared', `${problem}; apply clears that, so state what you need`)]
      : [];
  };
  return [...cleared(titleOf(before.daemonSet), variables), ...cleared('FelixConfiguration default', fields)];
}

function podToHost({ live, after }: Situation): Notice[] {
  const [was, is] = [live, after].map((state) =>
    (felixValue('defaultEndpointToHostAction', state) ?? 'drop').toUpperCase(),
  );
  if (was === is) return [];
  const fix = 'to keep it, set felix.defaultEndpointToHostAction';
  return [advice('behaviour-changes', `traffic from a pod to its own node goes from ${was} to ${is}; ${fix}`)];
}

function keptFields({ app, after }: Situation): Notice[] {
  const stated = defaultObject('FelixConfiguration', app.objects)?.spec ?? {};
  const kept = Object.entries(defaultObject('FelixConfiguration', after)?.spec ?? {})
    .filter(([field, value]) => !(field in stated) && !HARMLESS_FIELDS.includes(field) && value !== '')
    .map(([field, value]) => `${field}: ${JSON.stringify(value)}`);
  if (kept.length === 0) return [];
  return [advice('setting-survives', `FelixConfiguration default keeps ${kept.join(', ')}; state them in felix`)];
}

/** Only on a Calico that was installed elsewhere, whose DaemonSet is not the app's to change. */
function beatingVariables({ app, after }: Situation): Notice[] {
  const node = calicoNodeOf(after);
  if (!node || app.objects.versionOf(node.daemonSet)) return [];
  const stated = app.objects.ofCalicoKind('FelixConfiguration').flatMap(({ spec }) => Object.entries(spec ?? {}));
  return stated.flatMap(([field, value]) => {
    const name = felixVariable(field);
    const actual = node.env.get(name);
    if (!node.env.has(name) || actual === '' || actual?.toLowerCase() === String(value).toLowerCase()) return [];
    const variable = `${name}=${actual ?? '...'} of ${titleOf(node.daemonSet)}`;
    const problem = `${variable} beats the app's ${field}: ${JSON.stringify(value)}`;
    return [advice('setting-survives', `${problem}; change it in the tool that installed Calico`)];
  });
}

function perNodeSettings({ app, after }: Situation): Notice[] {
  return after
    .ofCalicoKind('FelixConfiguration')
    .filter((each) => each.metadata.name !== 'default' && !app.objects.versionOf(each))
    .filter(({ spec }) => Object.keys(spec ?? {}).length > 0)
    .map((object) => {
      const fields = JSON.stringify(object.spec);
      const problem = `${titleOf(object)} is not in the app, and beats it on its nodes with ${fields}`;
      return advice('setting-survives', `${problem}; add a CalicoFelixSettings for it, or delete it`);
    });
}
