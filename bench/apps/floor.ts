// What no cdk8s library can go below: cdk8s writing objects from ready JSON.
// Arguments: a JSON file with the objects of each chart, and how many apps to write.
import { readFileSync } from 'fs';
import { ApiObject, ApiObjectProps, App, Chart } from 'cdk8s';

const [file, count] = process.argv.slice(2);
const charts: Record<string, ApiObjectProps[]> = JSON.parse(readFileSync(file, 'utf8'));

for (let cluster = 0; cluster < Number(count); cluster++) {
  const app = new App({ outdir: `${process.env.CDK8S_OUTDIR}/cluster-${cluster}` });
  for (const [id, objects] of Object.entries(charts)) {
    const chart = new Chart(app, id);
    objects.forEach((object, index) => new ApiObject(chart, String(index), object));
  }
  app.synth();
}
