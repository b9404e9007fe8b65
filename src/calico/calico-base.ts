import { IConstruct } from 'constructs';
import { CalicoApiGroup } from './api-group';
import { CalicoCapabilities } from './capabilities';
import { Component, propPathOf } from '../kube/component';
import { NetworkWarning } from '../model/warnings';
import { toNetworkWarning } from '../network/warning-log';
import { instanceOf } from '../values/instance';
import { Parser, refine } from '../values/parse';

/** A Calico that pools, peers and policies can be added to: `Calico`, `Canal` or `Calico.fromExisting`. */
export interface ICalico extends IConstruct {
  /** The API group in which its objects are written. */
  readonly apiGroup: CalicoApiGroup;
  /** The warnings and hazards that hold and are not acknowledged: its network's, if it has one. */
  readonly warnings: NetworkWarning[];

  /** @internal */
  readonly _capabilities: CalicoCapabilities;

  /**
   * Accepts one kind of warning or hazard for a construct and those below it, also where there is no `ClusterNetwork`.
   *
   * @param id the id in brackets in the message
   * @param construct the construct that the message names, or a scope above it
   */
  acknowledge(id: string, construct: IConstruct): void;
}

/** What every Calico has, whoever installed it. */
export abstract class CalicoBase extends Component implements ICalico {
  /** @internal */
  public abstract readonly _capabilities: CalicoCapabilities;

  /** The API group in which its objects are written. */
  public get apiGroup(): CalicoApiGroup {
    return this._capabilities.apiGroup;
  }

  /** The warnings and hazards that hold and are not acknowledged: its network's, if it has one. */
  public get warnings(): NetworkWarning[] {
    return this._capabilities.context.cluster.warnings().open.map(toNetworkWarning);
  }

  /** Accepts one kind of warning or hazard for a construct and those below it. */
  public acknowledge(id: string, construct: IConstruct): void {
    this._capabilities.context.cluster.warningLog.acknowledge(id, construct, propPathOf(this).at('acknowledge'));
  }
}

/** A `calico` prop. */
export const calicoCapabilities: Parser<CalicoCapabilities> = refine(
  instanceOf(() => CalicoBase, 'a Calico, a Canal or the result of Calico.fromExisting'),
  (calico) => calico._capabilities,
);
