import { readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { blockUnder, commandsUnder } from '../support/doc-commands';
import { synthExample } from '../support/examples';
import { CHECKOUT, INSTALL_TIMEOUT_MS, UserFolder } from '../support/user-folder';

jest.setTimeout(INSTALL_TIMEOUT_MS);

/** Each app's main file, by the language's heading in docs/bindings.md. */
const MAIN_FILES = { Python: 'main.py', Java: 'src/main/java/Main.java', Go: 'main.go' };

// Java needs a registry that serves cdk8s and jsii's runtime, so it runs when BINDINGS names it.
const known = Object.keys(MAIN_FILES).map((language) => language.toLowerCase());
const chosen = process.env.BINDINGS?.split(',') ?? ['python', 'go'];
if (!chosen.every((language) => known.includes(language))) {
  throw new Error(`BINDINGS "${chosen}" is unknown; give some of ${known}`);
}

const WIDE = 'nets=["10.0.0.0/8"]';
const unexpected = (key: string) => `unexpected keyword argument '${key}'`;

/** Calls that would grant more if the misspelt key were dropped, each with its correct twin where one exists. */
const MISSPELT: readonly (readonly [wrong: string, error: string, right?: string])[] = [
  ['CalicoRule.allow(sorce={"selector": "has(a)"}, ports=[Port.tcp(80)])', unexpected('sorce'), 'source'],
  [`CalicoRule.allow(source=dict(${WIDE}), port=[Port.tcp(80)])`, unexpected('port'), 'ports'],
  [`CalicoRule.allow(source=dict(${WIDE}, not_net=["10.1.0.0/16"]))`, unexpected('not_net'), 'not_nets'],
  [`CalicoRule.allow(source=dict(${WIDE}, notNets=["10.1.0.0/16"]))`, unexpected('notNets'), 'not_nets'],
  [
    'CalicoRule.allow(source={"service_accounts": {"selector": "has(a)", "nmes": ["api"]}})',
    unexpected('nmes'),
    'names',
  ],
  ['CalicoRule.allow(protocol="ICMP", icmp={"type": 3, "kode": 4})', unexpected('kode'), 'code'],
  [
    'CalicoRule.allow(ports=[Port.tcp(80)], http={"methods": ["GET"], "paths": ["/a"]})',
    unexpected('paths'),
    'exact_paths',
  ],
  [`CalicoRule.pass_(destination=dict(${WIDE}, prts=[Port.tcp(80)]))`, unexpected('prts'), 'ports'],
  [
    'CalicoNetworkPolicy(chart, "a", calico=calico, namespace="a", ' +
      'selecter="has(a)", ingress=[CalicoRule.allow_all()])',
    unexpected('selecter'),
    'selector',
  ],
  [
    'CalicoNetworkPolicy(chart, "b", calico=calico, namespace="b", selector="has(a)", ingress=[{"sorce": {}}])',
    'CalicoRule',
  ],
  [`CalicoRule.allow(source=dict(${WIDE}), ports=[{"prt": 80}])`, 'Port'],
  [
    'CalicoFelixSettings(chart, "c", calico=calico, node="a", ' +
      'felix={"failsafe_inbound_host_ports": [{"protocol": "TCP", "port": 22, "nets": "10.0.0.0/8"}]})',
    'net is required',
  ],
  ['OpenVpnAccess.cidr("10.96.4.20/32", port=[Port.tcp(443)])', unexpected('port'), 'ports'],
  ['OpenVpnAccess.services([{"prt": 443}])', 'Port'],
  ['vpn.add_client("ann", address="10.20.0.10", access=[{"cidr": "10.96.4.20/32", "prts": [443]}])', 'OpenVpnAccess'],
];

for (const [language, mainFile] of Object.entries(MAIN_FILES).filter(([name]) => chosen.includes(name.toLowerCase()))) {
  describe(`the ${language} app, installed as the docs say`, () => {
    const commands = commandsUnder('bindings.md', language);
    let user: UserFolder;

    beforeAll(async () => {
      // Maven would keep using the 0.0.0 of an earlier run.
      const maven = new UserFolder();
      user = new UserFolder(`examples/${language.toLowerCase()}`, {
        MAVEN_OPTS: `${process.env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${maven.path}`,
      });
      if (language === 'Go') await user.sh('command -v go || "$NETFABRIC/scripts/install-tools.sh" go');
      await user.sh(commands);
    });

    test("writes the TypeScript app's YAML", () => {
      const twin = synthExample('two-clusters').clusters.flatMap(({ name, files }) =>
        Object.entries(files).map(([file, text]) => [join(name, file), text]),
      );
      expect(user.files('dist')).toEqual(Object.fromEntries(twin));
    });

    /** What the app prints when it fails after an edit. */
    async function failureWith(text: string, replacement: string): Promise<string> {
      const original = readFileSync(join(CHECKOUT, 'examples', language.toLowerCase(), mainFile), 'utf8');
      writeFileSync(join(user.path, mainFile), original.replace(text, replacement));
      const { ok, stdout, stderr } = await user.trySh(commands.trim().split('\n').at(-1)!);
      expect(ok).toBe(false);
      return stdout + stderr;
    }

    test("fails on a bad prop with the library's own sentence", async () => {
      expect(await failureWith('10.244.0.0/16', '10.244.0.1/16')).toContain(
        'network/cluster: podCidrs[0] "10.244.0.1/16" has host bits set; did you mean "10.244.0.0/16"?',
      );
    });

    if (language === 'Java') return;

    test('fails on a reachability assertion that does not hold, and explains it', async () => {
      const [denied, allowed] = language === 'Go' ? ['Denied', 'Allowed'] : ['denied', 'allowed'];
      expect(await failureWith(denied, allowed)).toContain('VPN client ann to 203.0.113.9 on TCP 22: denied');
    });

    if (language !== 'Python') return;

    test("the getting-started page's app passes its assertions, and the command reads its output", async () => {
      expect(commands).toContain(commandsUnder('getting-started.md', 'In Python'));
      writeFileSync(join(user.path, 'first.py'), blockUnder('getting-started.md', 'In Python', 'python'));
      await user.sh('rm -rf dist; .venv/bin/python first.py');
      expect(
        await user.trySh('.venv/bin/cdk8s-netfabric reach dist --from pod:default --to pod:default/app=db --port 5432'),
      ).toMatchObject({ status: 1, stdout: expect.stringContaining('denied by') });
    });

    // -O switches the generated type checks off, which leaves the library's own.
    test.each(['', '-O'])('python %s refuses every misspelt key in a rule, and takes the right one', async (flag) => {
      const mended = MISSPELT.flatMap(([wrong, error, right]) =>
        right ? [wrong.replace(new RegExp(`\\b${error.split("'")[1]}\\b`), right)] : [],
      );
      const args = [...MISSPELT.map(([wrong]) => wrong), ...mended].map((expression) => `'${expression}'`).join(' ');
      expect(
        JSON.parse(await user.sh(`.venv/bin/python ${flag} "$NETFABRIC/test/bindings/misspelt.py" ${args}`)),
      ).toEqual(
        Object.fromEntries([
          ...MISSPELT.map(([wrong, error]) => [wrong, expect.stringContaining(error)]),
          ...mended.map((expression) => [expression, null]),
        ]),
      );
    });
  });
}
