import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { Claims, HostFlowClaim, HostPortClaim } from './claims';
import { Ledger } from './ledger';
import { WarningKind, WarningMessage } from './warnings';
import { Component } from '../kube/component';
import { k8s } from '../kube/k8s';
import { Manifest, ObjectSink } from '../kube/manifest';
import { createObject, lazyManifest } from '../kube/objects';
import { PodDraft, podTemplate } from '../kube/pod';
import { Workload } from '../kube/workload-options';
import { Where } from '../values/where';

/** One construct's page of the ledger: whatever it emits, claims or warns of goes through here, under its path. */
export class LedgerPage implements ObjectSink {
  /** Where the errors about the construct's props point. */
  public readonly where: Where;

  constructor(public readonly ledger: Ledger, public readonly owner: Construct) {
    this.where = new Where(owner.node.path);
  }

  public enter<K extends keyof Claims>(list: K, claim: Claims[K]): void {
    this.ledger.enter(list, { ...claim, owner: this.where.owner });
  }

  /** Claims a host port together with the flow that reaches it. */
  public listen(claim: HostPortClaim & HostFlowClaim): void {
    this.enter('hostPorts', claim);
    this.enter('hostFlows', claim);
  }

  public warn(kind: WarningKind, message: WarningMessage): void {
    this.ledger.warnings.raise(kind, this.owner, message);
  }

  /** Adds a check that runs at synth, once all constructs exist. Each problem gets the construct's path in front. */
  public check(problems: () => string[]): void {
    this.ledger.addCheck(() => problems().map((problem) => `${this.where.owner}: ${problem}`));
  }

  /** Emits an object. Objects come out in tree order, so `scope` can place one elsewhere than under the construct. */
  public addObject(manifest: Manifest, scope: Construct = this.owner): ApiObject {
    const { apiVersion, kind, metadata: { name, namespace } } = manifest;
    const identity = `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
    let id = identity.replace(/[ /]/g, '.');
    // A repeated object is for validation to report, together with every other clash.
    while (scope.node.tryFindChild(id)) id += '+';
    const object = createObject(scope, id, manifest);
    if (this.owner instanceof Component) this.owner._adopt(object);
    this.ledger.enterObject({ owner: this.where.owner, identity, group: apiVersion.replace(/\/?[^/]*$/, ''), object });
    return object;
  }

  /** Emits an object that other constructs can still add to. `render` runs now, and again at synth. */
  public addLazyObject(render: () => Manifest, scope?: Construct): ApiObject {
    return this.addObject(lazyManifest(render), scope);
  }

  /** A pod with the user's options and the network's pull secrets. `prop` names the options, unless they are the props themselves. */
  public podTemplate(draft: PodDraft, options: Workload, prop?: string): k8s.PodTemplateSpec {
    return podTemplate(draft, options, prop ? this.where.at(prop) : this.where, this.ledger.pullSecrets);
  }
}
