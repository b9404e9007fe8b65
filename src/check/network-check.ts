import { Construct } from 'constructs';
import { addAccounts, claimFlows } from './access';
import { agentDaemonSet, agentService } from './agents';
import { resolveConfig } from './config';
import { podMtuClashes } from './expectations';
import { cronJob, GateJob } from './jobs';
import { NetworkCheckProps } from './network-check-props';
import { programConfigMap } from './pods';
import { NETWORKS } from './program/protocol';
import { Component } from '../kube/component';
import { ModelCollector } from '../network/collector';

/**
 * Proves the network in the cluster: agents on each node's pod network and host network, and a Job that gathers their
 * results and fails unless reachability, MTU and encryption are what the rest of the app asks for.
 */
export class NetworkCheck extends Component {
  /** The name of its CronJob, from which `kubectl create job --from` runs the check again. */
  public readonly name: string;
  /** The namespace of its pods. */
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
    addAccounts(config);
    context.addObject(programConfigMap(config));
    for (const network of NETWORKS) {
      context.addObject(agentService(config, network));
      context.addLazyObject((model) => agentDaemonSet(config, model, network));
    }
    context.addLazyObject((model) => cronJob(config, model));
    new GateJob(config);
  }

  /** The name of the Job that applying the app starts. It changes with the network's YAML, so read it once the app is complete. */
  public get jobName(): string {
    this.cluster.arrange();
    return this.apiObject('Job').toJson().metadata.name;
  }
}
