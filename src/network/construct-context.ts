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
import { PropPath } from '../values/prop-path';

/** One construct's page of the ledger: whatever it emits, claims or warns of goes through here, under its path. */
export class ConstructContext implements ObjectSink {
  /** Where the errors about the construct's props point. */
  public readonly propPath: PropPath;

  public readonly path: string;

  constructor(public readonly ledger: Ledger, public readonly construct: Construct) {
    this.path = construct.node.path;
    this.propPath = new PropPath(this.path);
  }

  public enter<K extends keyof Claims>(list: K, claim: Claims[K]): void {
    this.ledger.enter(list, { ...claim, owner: this.propPath.owner });
  }

  /** Claims a host port together with the flow that reaches it. */
  public listen(claim: HostPortClaim & HostFlowClaim): void {
    this.enter('hostPorts', claim);
    this.enter('hostFlows', claim);
  }

  public warn(kind: WarningKind, message: WarningMessage): void {
    this.ledger.warnings.raise(kind, this.construct, message);
  }

  /** Adds a check that runs at synth, once all constructs exist. Each problem gets the construct's path in front. */
  public check(problems: () => string[]): void {
    this.ledger.addCheck(() => problems().map((problem) => `${this.propPath.owner}: ${problem}`));
  }

  /** Emits an object. Objects come out in tree order, so `scope` can place one elsewhere than under the construct. */
  public addObject(manifest: Manifest, scope: Construct = this.construct): ApiObject {
    const { apiVersion, kind, metadata: { name, namespace } } = manifest;
    const identity = `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
    let id = identity.replace(/[ /]/g, '.');
    // A repeated object is for validation to report, together with every other clash.
    while (scope.node.tryFindChild(id)) id += '+';
    const object = createObject(scope, id, manifest);
    if (this.construct instanceof Component) this.construct._adopt(object);
    this.ledger.enterObject({ owner: this.propPath.owner, identity, group: apiVersion.replace(/\/?[^/]*$/, ''), object });
    return object;
  }

  /** Emits an object that other constructs can still add to. `render` runs now, and again at synth. */
  public addLazyObject(render: () => Manifest, scope?: Construct): ApiObject {
    return this.addObject(lazyManifest(render), scope);
  }

  /** A pod with the user's options and the network's pull secrets. `prop` names the options, unless they are the props themselves. */
  public podTemplate(draft: PodDraft, options: Workload, prop?: string): k8s.PodTemplateSpec {
    return podTemplate(draft, options, prop ? this.propPath.at(prop) : this.propPath, this.ledger.pullSecrets);
  }
}
