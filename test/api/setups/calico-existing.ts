import { ExampleSetup } from '../setup';

export default { namespaces: ['calico-system'], crdsOf: 'calico-wireguard' } satisfies ExampleSetup;
