import { readdirSync, readFileSync } from 'fs';
import { dirname, join } from 'path';

const SRC = join(__dirname, '../src');
const LAYERS = [['values'], ['kube'], ['network'], ['wireguard', 'cni'], ['calico', 'flannel', 'openvpn', 'check'], ['canal'], ['index.ts']];

const rank = (folder: string) => LAYERS.findIndex((layer) => layer.includes(folder));
const imports = readdirSync(SRC, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts')).flatMap((file) =>
  [...readFileSync(join(SRC, file), 'utf8').matchAll(/from '([^']+)';/g)].map(([, name]) => ({ file, name, from: file.split('/')[0] })));

test('imports point down the layers only', () => {
  const across = imports.filter(({ name }) => name.startsWith('.')).map((each) => ({ ...each, to: join(dirname(each.file), each.name).split('/')[0] }))
    .filter(({ from, to }) => to !== from && to !== '..');
  expect(across.length).toBeGreaterThan(100);
  expect(across.filter(({ from, to }) => rank(to) < 0 || rank(to) >= rank(from))).toEqual([]);
});

test('values know nothing of cdk8s', () => {
  expect(imports.filter(({ from, name }) => from === 'values' && /cdk8s|constructs|imports/.test(name))).toEqual([]);
});
