import { ExampleSetup } from '../setup';

export default { namespaces: ['shop'], crdsOf: 'calico-wireguard' } satisfies ExampleSetup;
