import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { FirewallConfig, parseFirewallProps, resolveConfig } from './config';
import { HostFirewallProps } from './host-firewall-props';
import { Lockdown } from './lockdown';
import { inboundFailsafes, nodeIngressRules, nodePortRules, NODES, podEgressRules } from './rules';
import * as crd from '../../../imports/crd.projectcalico.org';
import { applyInSequence } from '../../kube/apply-order';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { Manifest } from '../../kube/manifest';
import { FAILSAFE_FIELD } from '../../model/failsafes';
import { dnsLabel } from '../../values/names';
import { Selector } from '../../values/selector';
import { CalicoCapabilities } from '../capabilities';
import { hasField } from '../line-checks';
import { checkNewTier, policyObjectName } from '../policy/line-rules';
import { PolicyConfig, policyManifest } from '../policy/policy-config';
import { CalicoTierAction, TierConfig } from '../policy/tier-config';
import { KUBE_CONTROLLERS_METRICS_PORT } from '../ports';
import { addOnContext, addResource } from '../resources';
import { Spec } from '../spec';

type PolicyBody = Omit<PolicyConfig, 'name' | 'tier'>;

/**
 * Restricts the nodes' ports to the sources that need them.
 *
 * The rules are derived from the other constructs of the network, so they follow when you add one or move a port.
 */
export class HostFirewall extends Component {
  /** The selector of the nodes' host endpoints, for use in your own policies. */
  public readonly nodeSelector: string = String(NODES);

  constructor(scope: Construct, id: string, props: HostFirewallProps) {
    super(scope, id);
    const parsed = parseFirewallProps(props, propPathOf(this));
    const { calico, lockdown } = parsed;
    const context = addOnContext(calico, this);
    const name = nameOf(this, parsed.name, dnsLabel);
    const configOf = resolveConfig(context, parsed);
    checkNewTier(calico, name, context.propPath);

    // The firewall has its own tier, whose default action is Pass, so that the user's policies still run.
    const tier: TierConfig = { name, order: parsed.tierOrder, defaultAction: CalicoTierAction.PASS };
    const addPolicy = (suffix: string, render: (config: FirewallConfig) => PolicyBody): ApiObject => {
      const policyName = policyObjectName(calico, name + suffix, name, context.propPath);
      const manifest = context.lazyManifest((model) =>
        policyManifest({ name: policyName, tier, ...render(configOf(model)) }),
      );
      return addResource(calico, context, manifest);
    };

    const objects = [
      addResource(calico, context, tierManifest(tier)),
      addPolicy('', nodePolicy),
      addPolicy('-pods', podPolicy),
    ];
    if (lockdown) objects.push(addPolicy('-node-ports', (config) => nodePortPolicy(config, lockdown)));

    const { felix, kubeControllers } = calico.defaults;
    felix.set(calico, context, (model) => ({ [FAILSAFE_FIELD.ingress]: inboundFailsafes(configOf(model)) }));
    kubeControllers.set(calico, context, automaticHostEndpoints(calico));
    // The rules are applied before the failsafes that they replace, and the host endpoints last.
    context.arrange(() => applyInSequence([...objects, felix.object!, kubeControllers.object!]));
  }
}

function tierManifest({ name, order, defaultAction }: TierConfig): Manifest {
  return crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction } });
}

function nodePolicy(config: FirewallConfig): PolicyBody {
  return { selector: NODES, rules: { ingress: nodeIngressRules(config) } };
}

function podPolicy(config: FirewallConfig): PolicyBody {
  return { selector: Selector.ALL, namespaceSelector: Selector.ALL, rules: { egress: podEgressRules(config) } };
}

function nodePortPolicy(config: FirewallConfig, lockdown: Lockdown): PolicyBody {
  return { selector: NODES, preDnat: true, applyOnForward: true, rules: { ingress: nodePortRules(config, lockdown) } };
}

/** The fields of the `default` KubeControllersConfiguration that give every node a host endpoint. */
function automaticHostEndpoints({ defaultsOwner, version }: CalicoCapabilities): Spec {
  // A line without this switch always creates the default host endpoint.
  const hasSwitch = hasField(
    version,
    'KubeControllersConfiguration',
    'controllers.node.hostEndpoint.createDefaultHostEndpoint',
  );
  const hostEndpoint = { autoCreate: 'Enabled', createDefaultHostEndpoint: hasSwitch ? 'Enabled' : undefined };
  if (defaultsOwner === 'app') return { controllers: { node: { hostEndpoint } } };
  // Only Calico's own client fills in the grace period and the metrics port.
  // Without the grace period, leaked addresses are never reclaimed.
  return {
    controllers: { node: { hostEndpoint, leakGracePeriod: '15m' } },
    prometheusMetricsPort: KUBE_CONTROLLERS_METRICS_PORT,
  };
}
