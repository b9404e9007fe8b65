import { readFileSync } from 'fs';
import { join } from 'path';
import { commandsUnder } from '../support/doc-commands';
import { CHECKOUT, INSTALL_TIMEOUT_MS, UserFolder } from '../support/user-folder';

const read = (path: string) => readFileSync(join(CHECKOUT, path), 'utf8');
const { go, java } = JSON.parse(read('package.json')).jsii.targets;

test("the examples and the docs use the names that follow from the repository's address", () => {
  const module = `${go.moduleName}/${go.packageName}`;
  expect(read('examples/go/main.go')).toContain(`"${module}"`);
  expect(commandsUnder('bindings.md', 'Go')).toContain(`-replace ${module}=`);
  expect(read('examples/java/pom.xml')).toContain(`<groupId>${java.maven.groupId}</groupId>`);
  expect(read('docs/bindings.md')).toContain(`\`${java.maven.groupId}:${java.maven.artifactId}\``);
});

test('every public name says what it does, and every optional prop its default', () => {
  const documented = Object.values<any>(JSON.parse(read('.jsii')).types).filter(
    ({ namespace, name, kind }) => !namespace || (name.startsWith('FelixConfigurationSpec') && kind !== 'class'),
  );
  const gaps = documented.flatMap((type) =>
    [...(type.properties ?? []), ...(type.methods ?? []), ...(type.members ?? [])]
      .filter(
        ({ docs, optional, overrides }) =>
          !overrides && !(docs?.summary && (docs.default || !(optional && type.datatype))),
      )
      .map(({ name }) => `${type.name}.${name}`),
  );
  expect(documented.map(({ name }) => name)).toEqual(expect.arrayContaining(['CalicoProps', 'FelixConfigurationSpec']));
  expect(gaps).toEqual([]);
});

// From Python, jsii drops an unknown key of a dict in such a place before the library sees it.
test('no struct that limits access stands in a list, in a map, or before another parameter', () => {
  const { types } = JSON.parse(read('.jsii'));
  const isStruct = (type: any): boolean => Boolean(types[type.fqn]?.datatype);
  const hidesStruct = (type: any): boolean =>
    (type.union?.types ?? (type.collection ? [type.collection.elementtype] : [])).some(
      (each: any) => isStruct(each) || hidesStruct(each),
    );
  const places = Object.values<any>(types)
    .filter(({ namespace }) => !namespace)
    .flatMap((type) =>
      [
        ...(type.datatype ? (type.properties ?? []).filter((each: any) => hidesStruct(each.type)) : []),
        ...[...(type.methods ?? []), type.initializer ?? {}].flatMap(({ parameters = [] }) =>
          parameters.filter(
            (each: any, index: number) =>
              hidesStruct(each.type) || (isStruct(each.type) && (each.variadic || index < parameters.length - 1)),
          ),
        ),
      ].map(({ name }) => `${type.name}.${name}`),
    );
  expect(places.sort()).toEqual([
    'CalicoBgpOptions.prefixAdvertisements',
    'NetworkMonitoringProps.alertOverrides',
    // Whichever key of a requirement is dropped, the rest is refused.
    'WorkloadOptions.nodeAffinity',
    'WorkloadOptions.preferredNodeAffinity',
    'WorkloadOptions.tolerations',
  ]);
});

test(
  'the Java, Go and .NET sources are generated, each with every class and the library itself',
  async () => {
    const user = new UserFolder(undefined, { npm_config_ignore_scripts: 'true' });
    await user.sh(
      '"$NETFABRIC/node_modules/.bin/jsii-pacmak" --code-only --targets java,go,dotnet --outdir "$PWD" "$NETFABRIC"',
    );
    const classes = Object.values<any>(JSON.parse(read('.jsii')).types).filter(
      ({ kind, namespace }) => kind === 'class' && !namespace,
    );
    expect(classes.map(({ name }) => name)).toContain('Calico');
    for (const [language, folder, extension] of [
      ['java', 'src/main/java/cdk8s/netfabric', 'java'],
      ['go', 'netfabric', 'go'],
      ['dotnet', 'Cdk8s.Netfabric/Cdk8s/Netfabric', 'cs'],
    ]) {
      expect(Object.keys(user.files(language))).toEqual(
        expect.arrayContaining([
          ...classes.map(({ name }) => `${folder}/${name}.${extension}`),
          expect.stringMatching(/cdk8s-netfabric.*\.tgz$/),
        ]),
      );
    }
  },
  INSTALL_TIMEOUT_MS,
);
