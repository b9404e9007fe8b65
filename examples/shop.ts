// Policies that name cdk8s-plus Deployments, and no label. shop/shop.test.ts proves what they let through.
import { App } from 'cdk8s';
import { Shop } from './shop/shop';

const app = new App();
new Shop(app, 'shop');
app.synth();
