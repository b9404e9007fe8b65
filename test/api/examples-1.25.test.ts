import { testExamplesOn } from './examples';

testExamplesOn('1.25');
