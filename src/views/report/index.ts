import { addressPlan } from './addresses';
import { diagram } from './diagram';
import { encryption } from './encryption';
import { images } from './images';
import { code, prose } from './markdown';
import { mtuPath } from './mtu';
import { policy } from './policy';
import { ports } from './ports';
import { privileges } from './privileges';
import { Subject } from './subject';
import { vpnAccess } from './vpn-access';
import { warnings } from './warnings';
import { describeDatapath } from './wording';
import { podNetworkOf } from '../../model/cluster-model';

function summary({ model }: Subject): string {
  const podNetwork = podNetworkOf(model);
  if (!podNetwork) return 'The app installs no pod network.';
  const name = prose(`${podNetwork.name} (${describeDatapath(model)})`);
  const enforcement = podNetwork.enforcesPolicy ? 'enforced' : '**not enforced**';
  return `The pod network is ${name}, and network policy is ${enforcement}.`;
}

/** The whole model as Markdown. Every section is always there, so that two reports can be compared line by line. */
export function renderReport(subject: Subject): string {
  const sections: Record<string, string[]> = {
    'Address plan': addressPlan(subject),
    'MTU': mtuPath(subject),
    'Encryption': encryption(subject),
    'Ports to open': ports(subject),
    'Policy': policy(subject),
    'VPN access': vpnAccess(subject),
    'Privileges': privileges(subject),
    'Images': images(subject),
    'Warnings': warnings(subject),
  };
  const body = Object.entries(sections).flatMap(([heading, blocks]) => [`## ${heading}`, ...blocks]);
  const title = `# Network report: ${code(subject.path)}`;
  const report = [title, summary(subject), diagram(subject), ...body].join('\n\n');
  return `${report}\n`;
}
