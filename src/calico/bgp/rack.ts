import { Construct } from 'constructs';
import { bgpContext } from './add-on';
import { labelEquals, nodeCommands, nodeNames } from './node-commands';
import { asNumber } from './values';
import { nameOf, propPathOf } from '../../kube/component';
import { instanceOf } from '../../values/instance';
import { labelKey, labelValue } from '../../values/names';
import { optional, Parser, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';

/** Props of `CalicoRack`. */
export interface CalicoRackProps {
  /** The Calico that the rack's nodes run. */
  readonly calico: ICalico;
  /** The AS number of the rack's nodes. */
  readonly asNumber: number;
  /**
   * The value of the label that marks the rack's nodes.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The key of the label that marks the rack's nodes.
   *
   * @default "rack"
   */
  readonly label?: string;
  /**
   * The names of the nodes that `commands` should label.
   *
   * @default - the rack's nodes have the label already
   */
  readonly nodes?: string[];
}

const parseProps = struct<CalicoRackProps>()({
  calico: calicoCapabilities,
  asNumber,
  name: optional(labelValue),
  label: withDefault(labelKey, 'rack'),
  nodes: optional(nodeNames),
});

/**
 * A group of nodes that share a label and an AS number. Calico reads a node's AS number from an annotation, so this
 * construct emits no object. Run its `commands` instead.
 */
export class CalicoRack extends Construct {
  /** The Calico selector of the rack's nodes. */
  public readonly nodeSelector: string;
  /**
   * The kubectl commands that label the rack's nodes and set their AS number. Run the last command again when a node
   * joins.
   */
  public readonly commands: string[];

  /** @internal */
  public readonly _calico: CalicoCapabilities;
  /** @internal */
  public readonly _selector: Selector;
  /** @internal */
  public readonly _nodes?: string[];

  constructor(scope: Construct, id: string, props: CalicoRackProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, label } = parsed;
    const { propPath } = bgpContext(calico, this);
    const name = nameOf(this, parsed.name, labelValue);
    const selector = labelEquals(label, name);
    const duplicate = calico.addOns.racks.list().find((rack) => rack.selector === String(selector));
    if (duplicate) {
      propPath
        .at('name')
        .invalid(name, `is also that of ${duplicate.path}, and a node has one AS; give each rack its own`);
    }
    calico.addOns.racks.add(this, { path: propPath.owner, asNumber: parsed.asNumber, selector: String(selector) });

    this._calico = calico;
    this._selector = selector;
    this._nodes = parsed.nodes;
    this.nodeSelector = String(selector);
    const target = { names: parsed.nodes, label: `${label}=${name}`, selector };
    this.commands = nodeCommands(target, `projectcalico.org/ASNumber=${parsed.asNumber}`, propPath);
  }
}

export const calicoRack: Parser<CalicoRack> = instanceOf(() => CalicoRack, 'a CalicoRack');
