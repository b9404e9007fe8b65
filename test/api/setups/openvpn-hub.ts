import { ExampleSetup } from '../setup';

export default { namespaces: ['cluster-acme'] } satisfies ExampleSetup;
