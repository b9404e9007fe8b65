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
  /** The API group in which Calico's objects are written. */
  readonly apiGroup: CalicoApiGroup;
  /** The warnings and hazards that are not acknowledged. With a `ClusterNetwork`, these are the whole network's. */
  readonly warnings: NetworkWarning[];

  /** @internal */
  readonly _capabilities: CalicoCapabilities;

  /**
   * Acknowledges one kind of warning or hazard for a construct and its descendants. Works without a `ClusterNetwork`.
   *
   * @param id the id in brackets in the message
   * @param construct the construct that the message names, or a scope above it
   */
  acknowledge(id: string, construct: IConstruct): void;
}

/** The base class of `Calico`, `Canal` and the result of `Calico.fromExisting`. */
export abstract class CalicoBase extends Component implements ICalico {
  /** @internal */
  public abstract readonly _capabilities: CalicoCapabilities;

  /** The API group in which Calico's objects are written. */
  public get apiGroup(): CalicoApiGroup {
    return this._capabilities.apiGroup;
  }

  /** The warnings and hazards that are not acknowledged. With a `ClusterNetwork`, these are the whole network's. */
  public get warnings(): NetworkWarning[] {
    return this._capabilities.context.cluster.warnings().open.map(toNetworkWarning);
  }

  /** Acknowledges one kind of warning or hazard for a construct and its descendants. */
  public acknowledge(id: string, construct: IConstruct): void {
    const { warningLog } = this._capabilities.context.cluster;
    warningLog.acknowledge(id, construct, propPathOf(this).at('acknowledge'));
  }
}

/** Parses a `calico` prop. */
export const calicoCapabilities: Parser<CalicoCapabilities> = refine(
  instanceOf(() => CalicoBase, 'a Calico, a Canal or the result of Calico.fromExisting'),
  (calico) => calico._capabilities,
);
