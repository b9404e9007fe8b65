import { Construct } from 'constructs';
import { labelled, nodeCommands, nodeNames } from './node-commands';
import { asNumber, bgpContext } from './values';
import { nameOf, propPathOf } from '../../kube/component';
import { labelKey, labelValue } from '../../values/names';
import { instanceOf, optional, Parser, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { PropPath } from '../../values/prop-path';
import { calicoContext, ICalico } from '../calico-base';
import { CalicoContext } from '../context';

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
  calico: calicoContext,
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
  public readonly _calico: CalicoContext;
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
    const twin = calico.bgp.racks.find((rack) => rack.selector === String(selector));
    if (twin) propPath.at('name').invalid(name, `is also that of ${twin.path}, and a node has one AS; give each rack its own`);
    calico.bgp.racks.push({ path: propPath.owner, asNumber: parsed.asNumber, selector: String(selector) });

    this._calico = calico;
    this._selector = selector;
    this._nodes = parsed.nodes;
    this.nodeSelector = String(selector);
    this.commands = nodeCommands({ names: parsed.nodes, label: `${label}=${name}`, selector }, `projectcalico.org/ASNumber=${parsed.asNumber}`, propPath);
  }
}

export const calicoRack: Parser<CalicoRack> = instanceOf(() => CalicoRack, 'a CalicoRack');

/** Refuses a rack or filter that was made for another Calico. */
export function refuseForeign(calico: CalicoContext, part: Construct & { _calico: CalicoContext } | undefined, propPath: PropPath): void {
  if (part && part._calico !== calico) propPath.invalid(part.node.path, `belongs to ${part._calico.home.path}; use one of ${calico.home.path}`);
}
