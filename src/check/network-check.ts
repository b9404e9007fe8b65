import { Construct } from 'constructs';
import { agentDaemonSet, agentService } from './agents';
import { resolveConfig } from './config';
import { podMtuClashes } from './expectations';
import { claimFlows } from './flows';
import { cronJob, GateJob } from './jobs';
import { NetworkCheckProps } from './network-check-props';
import { programConfigMap } from './pods';
import { NETWORKS } from './program/protocol';
import { addAgentRbac, addJobRbac } from './rbac';
import { Component } from '../kube/component';
import { ModelCollector } from '../network/collector';

/**
 * Tests the network from inside the cluster.
 *
 * Agents run on each node's pod network and host network. A Job gathers their results, and fails unless reachability,
 * MTU and encryption are what the rest of the app asks for.
 */
export class NetworkCheck extends Component {
  /** The name of the check's CronJob. Use it with `kubectl create job --from` to run the check again. */
  public readonly name: string;
  /** The namespace of the check's pods. */
  public readonly namespace: string;

  private readonly cluster: ModelCollector;

  constructor(scope: Construct, id: string, props: NetworkCheckProps) {
    super(scope, id);
    const config = resolveConfig(this, props);
    const { context, name, namespace } = config;
    this.name = name;
    this.namespace = namespace;
    this.cluster = context.cluster;

    claimFlows(config);
    context.check((model) => podMtuClashes(config, model));
    addAgentRbac(config);
    addJobRbac(config);
    context.addObject(programConfigMap(config));
    for (const network of NETWORKS) {
      context.addObject(agentService(config, network));
      context.addLazyObject((model) => agentDaemonSet(config, model, network));
    }
    context.addLazyObject((model) => cronJob(config, model));
    new GateJob(config);
  }

  /**
   * The name of the Job that runs when the app is applied.
   *
   * The name changes with the network's YAML, so read it only after all constructs exist.
   */
  public get jobName(): string {
    this.cluster.arrange();
    return this.apiObject('Job').toJson().metadata.name;
  }
}
