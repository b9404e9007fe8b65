import { integer, Parser, refine } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { Spec } from '../spec';
import { wireguardFamilies } from '../wireguard/fields';

// Felix takes its packet marks from a mask, and panics at startup if the mask has too few bits.

const POLICY_MARKS = 5;
/** The eBPF programs use these bits whatever the mask says. */
const EBPF_BITS = 0x1ff00000;

function bitCount(mask: number): number {
  return mask.toString(2).replace(/0/g, '').length;
}

function requireBits(mask: number, needed: number, propPath: PropPath): number {
  if (bitCount(mask) >= needed) return mask;
  const problem = `has ${bitCount(mask)} bits set, and Felix needs ${needed}`;
  return propPath.invalid(mask, `${problem}; give a mask like 0xffff0000`);
}

export const markMask: Parser<number> = refine(integer(0, 2 ** 32 - 1), (mask, propPath) =>
  requireBits(mask, POLICY_MARKS, propPath),
);

/** Checks the masks of a `felix` prop against what else a node runs. `settings` is all of that node's fields. */
export function checkMarkMasks(felix: Spec, settings: Spec, propPath: PropPath): void {
  const wireguardMarks = wireguardFamilies(settings).length > 0 ? 1 : 0;
  const ebpfMarks = settings.bpfEnabled ? bitCount(EBPF_BITS) : 0;
  for (const field of ['iptablesMarkMask', 'nftablesMarkMask']) {
    const mask = felix[field] as number | undefined;
    if (mask === undefined) continue;
    // eslint-disable-next-line no-bitwise
    if (settings.bpfEnabled && (mask & EBPF_BITS) !== EBPF_BITS) {
      propPath.at(field).invalid(mask, 'lacks bits that the eBPF data plane always uses; include 0x1ff00000');
    }
    requireBits(mask, POLICY_MARKS + wireguardMarks + ebpfMarks, propPath.at(field));
  }
}
