import { Situation } from './situation';
import { advice, Notice } from '../notices';
import { titleOf } from '../objects';
import { keepsUnwantedNodePort } from '../takeover';

/** An older API server fills a Service's node port in again, even when the object is replaced. */
export function checkNodePorts({ app, after }: Situation): Notice[] {
  return app.objects
    .ofKind('Service')
    .filter((service) => keepsUnwantedNodePort(after.versionOf(service)!, service))
    .map((service) => {
      const problem = `${titleOf(service)} keeps a node port, through which anyone can pass by its load balancer`;
      return advice('setting-survives', `${problem}; remove the nodePort and rename the port in one kubectl patch`);
    });
}
