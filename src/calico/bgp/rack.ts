import { Construct } from 'constructs';
import { bgpContext } from './add-on';
import { labelled, nodeCommands, nodeNames } from './node-commands';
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
  /** The AS of the rack's nodes. */
  readonly asNumber: number;
  /**
   * The value of the label that marks its nodes.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The key of that label.
   *
   * @default "rack"
   */
  readonly label?: string;
  /**
   * Nodes for `commands` to label.
   *
   * @default - its nodes have the label already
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

/** Nodes that share a label and an AS. Calico reads a node's AS from an annotation, so this emits nothing: run its `commands`. */
export class CalicoRack extends Construct {
  /** The Calico selector of its nodes. */
  public readonly nodeSelector: string;
  /** The kubectl commands that label its nodes and give them their AS. Run the last again when a node joins. */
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
    const selector = labelled(label, name);
    const twin = calico.addOns.racks.list().find((rack) => rack.selector === String(selector));
    if (twin) {
      propPath.at('name').invalid(name, `is also that of ${twin.path}, and a node has one AS; give each rack its own`);
    }
    calico.addOns.racks.add(this, { path: propPath.owner, asNumber: parsed.asNumber, selector: String(selector) });

    this._calico = calico;
    this._selector = selector;
    this._nodes = parsed.nodes;
    this.nodeSelector = String(selector);
    this.commands = nodeCommands(
      { names: parsed.nodes, label: `${label}=${name}`, selector },
      `projectcalico.org/ASNumber=${parsed.asNumber}`,
      propPath,
    );
  }
}

export const calicoRack: Parser<CalicoRack> = instanceOf(() => CalicoRack, 'a CalicoRack');
