import { Kubectl, KubectlError } from './kubectl';
import { groupOf } from '../analysis/input/objects';

/** A kind that the cluster serves, in its preferred version. */
export interface ApiResource {
  readonly apiVersion: string;
  readonly apiGroup: string;
  readonly kind: string;
  readonly plural: string;
  readonly isNamespaced: boolean;
}

export class ApiResources {
  public static async discover(kubectl: Kubectl): Promise<ApiResources> {
    try {
      return new ApiResources(parseTable(await kubectl.run(['api-resources', '--no-headers'])), '');
    } catch (error) {
      // An API that pods serve, such as metrics-server's, is down for as long as there is no pod network.
      if (!(error instanceof KubectlError) || error.stdout.trim() === '') throw error;
      return new ApiResources(parseTable(error.stdout), error.detail);
    }
  }

  private readonly byKind: ReadonlyMap<string, ApiResource>;

  /** @param failure kubectl's complaint about the API groups that did not answer */
  private constructor(
    public readonly all: readonly ApiResource[],
    private readonly failure: string,
  ) {
    this.byKind = new Map(all.map((resource) => [`${resource.apiGroup}/${resource.kind}`, resource]));
  }

  /** Undefined if the cluster has no such kind. Throws if the kind's API is down, as its objects may well exist. */
  public find(apiGroup: string, kind: string): ApiResource | undefined {
    const resource = this.byKind.get(`${apiGroup}/${kind}`);
    if (!resource && this.failure.includes(` ${apiGroup}/`)) {
      throw new Error(`the API ${apiGroup} does not answer (${this.failure}); see "kubectl get apiservices"`);
    }
    return resource;
  }

  public servesGroup(apiGroup: string): boolean {
    return this.all.some((resource) => resource.apiGroup === apiGroup);
  }
}

/** The columns are NAME, SHORTNAMES, APIVERSION, NAMESPACED and KIND, and the second may be empty. */
function parseTable(table: string): ApiResource[] {
  const rows = table.trim().split('\n');
  return rows.map((row) => {
    const cells = row.trim().split(/\s+/);
    const [apiVersion, namespaced, kind] = cells.slice(-3);
    return { apiVersion, apiGroup: groupOf(apiVersion), kind, plural: cells[0], isNamespaced: namespaced === 'true' };
  });
}
