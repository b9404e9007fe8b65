export { NEEDS_ADMISSION_POLICIES as default } from '../admission-policies';
