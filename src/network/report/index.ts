import { addressPlan } from './addresses';
import { diagram } from './diagram';
import { encryption, mtuPath } from './layers';
import { code, prose } from './markdown';
import { ports, vpnAccess } from './ports';
import { images, privileges, warnings } from './privileges';
import { Subject } from './subject';
import { renderedWorkloads } from '../workloads';

function summary({ ledger }: Subject): string {
  const [cni] = ledger.list('cni');
  if (!cni) return 'The app installs no pod network.';
  return `The pod network is ${prose(`${cni.name} (${cni.transport})`)}, and network policy is ${cni.enforcesPolicy ? 'enforced' : '**not enforced**'}.`;
}

/** The whole ledger as Markdown. Every section is always there, so that two reports can be compared line by line. */
export function renderReport(subject: Subject): string {
  const workloads = renderedWorkloads(subject.ledger);
  const sections: Record<string, string[]> = {
    'Address plan': addressPlan(subject),
    'MTU': mtuPath(subject),
    'Encryption': encryption(subject),
    'Ports to open': ports(subject),
    'VPN access': vpnAccess(subject),
    'Privileges': privileges(subject, workloads),
    'Images': images(workloads),
    'Warnings': warnings(subject),
  };
  const body = Object.entries(sections).flatMap(([title, blocks]) => [`## ${title}`, ...blocks]);
  return `${[`# Network report: ${code(subject.path)}`, summary(subject), diagram(subject), ...body].join('\n\n')}\n`;
}
