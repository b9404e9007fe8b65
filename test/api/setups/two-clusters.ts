import { NEEDS_ADMISSION_POLICIES } from '../admission-policies';
import { CERT_MANAGER_KINDS, ExampleSetup } from '../setup';

export default { ...NEEDS_ADMISSION_POLICIES, standInCrds: CERT_MANAGER_KINDS } satisfies ExampleSetup;
