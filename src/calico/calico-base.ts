import { IConstruct } from 'constructs';
import { CalicoApiGroup } from './api-group';
import { CalicoContext } from './context';
import { Component, propPathOf } from '../kube/component';
import { NetworkWarning } from '../network/warnings';
import { instanceOf, Parser, refine } from '../values/parse';

/** A Calico that pools, peers and policies can be added to: `Calico`, `Canal` or `Calico.fromExisting`. */
export interface ICalico extends IConstruct {
  /** The API group in which its objects are written. */
  readonly apiGroup: CalicoApiGroup;
  /** The warnings that hold and are not acknowledged: its network's, if it has one. */
  readonly warnings: NetworkWarning[];

  /** @internal */
  readonly _context: CalicoContext;

  /**
   * Silences one kind of warning for a construct and those below it, also where there is no `ClusterNetwork`.
   *
   * @param id the id in brackets at the end of the warning
   * @param construct the construct that the warning names, or a scope above it
   */
  acknowledge(id: string, construct: IConstruct): void;
}

/** What every Calico has, whoever installed it. */
export abstract class CalicoBase extends Component implements ICalico {
  /** @internal */
  public abstract readonly _context: CalicoContext;

  /** The API group in which its objects are written. */
  public get apiGroup(): CalicoApiGroup {
    return this._context.site.apiGroup;
  }

  /** The warnings that hold and are not acknowledged: its network's, if it has one. */
  public get warnings(): NetworkWarning[] {
    return this._context.ledger.warnings.list();
  }

  /** Silences one kind of warning for a construct and those below it. */
  public acknowledge(id: string, construct: IConstruct): void {
    this._context.ledger.warnings.acknowledge(id, construct, propPathOf(this).at('acknowledge'));
  }
}

/** A `calico` prop. */
export const calicoContext: Parser<CalicoContext> = refine(
  instanceOf(() => CalicoBase, 'a Calico, a Canal or the result of Calico.fromExisting'),
  (calico) => calico._context,
);
