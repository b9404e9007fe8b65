// Prints "PASSED FAILED SKIPPED" for a file of jest's JSON results.
// A test file that crashed or holds no test is one failure, and so is a run in which no test ran.
const { readFileSync } = require('fs');

const results = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const broken = results.testResults.filter(({ status, assertionResults: tests }) =>
  tests.length === 0 || (status === 'failed' && !tests.some((test) => test.status === 'failed')));
const failed = results.numFailedTests + broken.length;
const nothingRan = results.numPassedTests + failed === 0;

console.log([results.numPassedTests, nothingRan ? 1 : failed, results.numPendingTests + results.numTodoTests].join(' '));
