import { CERT_MANAGER_KINDS, ExampleSetup } from '../setup';

export default { standInCrds: CERT_MANAGER_KINDS } satisfies ExampleSetup;
