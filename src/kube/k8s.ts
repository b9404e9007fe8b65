// cdk8s-plus-25's index would also load all of its high-level constructs, which the library never uses.
// eslint-disable-next-line @typescript-eslint/no-require-imports -- `import *` would copy each of its many exports
import k8s = require('cdk8s-plus-25/lib/imports/k8s');

export { k8s };
