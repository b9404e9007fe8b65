import { checkApis, checkNamespaces, checkOwners } from './applicable';
import { checkFacts } from './facts';
import { checkFelix } from './felix';
import { checkNodePorts } from './node-ports';
import { checkPodNetwork } from './pod-network';
import { checkBgp, checkPools } from './pools';
import { Situation } from './situation';
import { checkWireguard } from './wireguard';
import { Notice } from '../notices';

const CHECKS: readonly ((situation: Situation) => Notice[])[] = [
  checkApis,
  checkNamespaces,
  checkFacts,
  checkPodNetwork,
  checkPools,
  checkBgp,
  checkFelix,
  checkWireguard,
  checkNodePorts,
  checkOwners,
];

export function runChecks(situation: Situation): Notice[] {
  return CHECKS.flatMap((check) => check(situation));
}
