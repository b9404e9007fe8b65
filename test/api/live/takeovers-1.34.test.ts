import { testTakeoversOn } from './takeovers';

testTakeoversOn('1.34');
