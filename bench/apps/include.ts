// Arguments: the path of a manifest.
import { App, Chart, Include } from 'cdk8s';

const app = new App();
new Include(new Chart(app, 'network'), 'calico', { url: process.argv[2] });
app.synth();
