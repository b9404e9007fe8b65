import { codeOf } from './client';
import { KubeApi, KubeObject, Metadata } from './kube-api';
import { Ring } from './peers';
import { Family, Network, Settings } from './protocol';

const SERVICE_NAME = 'kubernetes.io/service-name';

interface EndpointSlice extends KubeObject {
  readonly endpoints:
    | readonly {
        readonly addresses: readonly string[];
        readonly nodeName?: string;
        readonly conditions?: { readonly ready?: boolean; readonly terminating?: boolean };
      }[]
    | null;
}

interface Listing {
  readonly node: string;
  readonly network: Network;
  readonly address: string;
  readonly ready: boolean;
}

export function familyOf(address: string): Family {
  return address.includes(':') ? 6 : 4;
}

/**
 * Where the agents are. It comes from the API, so that broken DNS hides nobody, and it outlasts an outage of the API.
 */
export class Directory {
  public ring = new Ring([]);
  /** The cluster addresses of the pod agents' Service. */
  public serviceIps: readonly string[] = [];
  /** By name and version. It outlasts a refresh that fails, so that the next one goes on from there. */
  private readonly slices = new Map<string, readonly Listing[]>();
  /** The keys of the slices that `listings` was made from. */
  private listedSlices = '';
  private listings = new Map<string, Listing[]>();

  constructor(
    private readonly api: KubeApi,
    private readonly settings: Settings,
  ) {}

  /** Costs one small request while nothing changes: only new versions of a slice are fetched. */
  public async refresh(): Promise<void> {
    const { namespace, agents } = this.settings;
    const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`;
    const query = new URLSearchParams({
      labelSelector: `${SERVICE_NAME} in (${agents.pod},${agents.host})`,
      resourceVersion: '0',
    });
    const { items } = await this.api<{ items: KubeObject[] | null }>(`${path}?${query}`, 'PartialObjectMetadataList');
    const listed = new Map(
      (items ?? []).map(({ metadata }) => [`${metadata.name}@${metadata.resourceVersion}`, metadata]),
    );
    for (const key of this.slices.keys()) if (!listed.has(key)) this.slices.delete(key);
    for (const [key, metadata] of listed) {
      if (!this.slices.has(key)) this.slices.set(key, await this.readSlice(path, metadata));
    }
    const listedSlices = [...listed.keys()].sort().join();
    if (listedSlices === this.listedSlices) return;

    // A Service that is made anew gets new slices too.
    const service = await this.api<{ spec: { clusterIPs: string[] } }>(
      `/api/v1/namespaces/${namespace}/services/${agents.pod}`,
    );
    this.serviceIps = service.spec.clusterIPs;
    this.listedSlices = listedSlices;
    this.listings = new Map();
    for (const listing of [...this.slices.values()].flat()) {
      this.listings.set(listing.node, [...(this.listings.get(listing.node) ?? []), listing]);
    }
    this.ring = new Ring(this.listings.keys());
  }

  /** Those of one agent: none if it is missing, and two on a dual-stack network. */
  public addressesOf(node: string, network: Network): string[] {
    return (this.listings.get(node) ?? [])
      .filter((listing) => listing.network === network)
      .map(({ address }) => address)
      .sort();
  }

  public addressOf(node: string, network: Network, family: Family): string | undefined {
    return this.addressesOf(node, network).find((address) => familyOf(address) === family);
  }

  /** Whether the Service has a backend on some other node. */
  public hasBackendBeside(node: string): boolean {
    return [...this.listings].some(
      ([other, listings]) => other !== node && listings.some(({ network, ready }) => network === 'pod' && ready),
    );
  }

  /** With a version, the API server answers from its cache, and with nothing older than what was listed. */
  private async readSlice(path: string, { name, resourceVersion, labels }: Metadata): Promise<Listing[]> {
    const network = labels?.[SERVICE_NAME] === this.settings.agents.pod ? 'pod' : 'host';
    try {
      return listingsOf(await this.api(`${path}/${name}?resourceVersion=${resourceVersion}`), network);
    } catch (error) {
      // It was deleted after it was listed.
      if (codeOf(error) === 'HTTP 404') return [];
      throw error;
    }
  }
}

function listingsOf({ endpoints }: EndpointSlice, network: Network): Listing[] {
  return (endpoints ?? []).flatMap(({ addresses: [address], nodeName: node, conditions }) =>
    node && !conditions?.terminating ? [{ node, network, address, ready: conditions?.ready !== false }] : [],
  );
}
