import { OPERATOR_KINDS } from '../operator-kinds';
import { ExampleSetup } from '../setup';

export default { namespaces: ['monitoring'], standInCrds: OPERATOR_KINDS } satisfies ExampleSetup;
