import * as ours from '../../src';
import { testCalico } from '../calico/support';

describe('a second copy of the library', () => {
  let other: typeof ours;
  beforeAll(() =>
    jest.isolateModules(() => {
      other = jest.requireActual('../../src');
    }),
  );
  const cause = 'another copy of cdk8s-netfabric';
  const fix = 'find the copies with "npm ls cdk8s-netfabric"';

  test('is named as the cause wherever one of its objects is passed', () => {
    const { chart, network, calico } = testCalico();
    const mesh = ours.WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: '10.250.0.0/22' });
    const policy = { calico, selector: 'all()', ingress: [ours.CalicoRule.deny()] };
    expect(() => new other.Flannel(chart, 'a', { network, mesh })).toThrow(
      `prod/a: network is a ClusterNetwork of ${cause}; ${fix}`,
    );
    expect(() => new other.CalicoTier(chart, 'b', { calico, order: 1 })).toThrow(
      `prod/b: calico is a Calico of ${cause}`,
    );
    expect(() => ours.CalicoRule.allow({ ports: [other.Port.tcp(80)] })).toThrow(`ports[0] is a Port of ${cause}`);
    expect(
      () => new ours.CalicoGlobalNetworkPolicy(chart, 'c', { ...policy, tier: other.CalicoTier.fromName('a') }),
    ).toThrow(cause);
  });

  test('is named as the cause where both would describe one App, unknown to each other', () => {
    const { chart } = testCalico();
    expect(() => other.Calico.fromExisting(chart, 'theirs', { apiGroup: other.CalicoApiGroup.V3 })).toThrow(
      `prod/theirs: its App also has constructs of ${cause}`,
    );
  });
});

test("another jsii library's class of the same name just has the wrong type", () => {
  class Port {
    public static readonly [Symbol.for('jsii.rtti')] = { fqn: 'aws-cdk-lib.aws_ec2.Port' };
  }
  expect(() => ours.CalicoRule.allow({ ports: [new Port() as any] })).toThrow(
    'ports[0] {} has the wrong type; give a Port',
  );
});
