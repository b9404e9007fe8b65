import { javascript, typescript } from 'projen';

const COLUMNS = 120;

export const PRETTIER_OPTIONS: javascript.PrettierOptions = {
  settings: { printWidth: COLUMNS, singleQuote: true, quoteProps: javascript.QuoteProps.CONSISTENT },
};

export const ESLINT_OPTIONS: javascript.EslintOptions = {
  dirs: ['src'],
  devdirs: ['test', 'bench', 'examples', 'projenrc', 'scripts'],
  // A check never edits the tree; `npm run format` does.
  commandOptions: { fix: false, extraArgs: ['--max-warnings=0'] },
};

/** `npm run lint`: eslint on all TypeScript, shellcheck on all shell, and the type checker on the source. */
export function addLinters(project: typescript.TypeScriptProject): void {
  const eslint = project.eslint!;
  for (const generated of ['/imports/', '/lib/', '/artifacts/', '/.tools/']) eslint.addIgnorePattern(generated);
  // Prettier wraps neither comments nor strings.
  eslint.addRules({ 'max-len': ['error', { code: COLUMNS, ignoreUrls: true }], 'curly': ['error', 'multi-line'] });
  eslint.addOverride({
    files: ['src/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      'no-restricted-imports': [
        'error',
        { name: 'cdk8s-plus-25', message: 'Import k8s from src/kube/k8s, which loads faster.' },
      ],
    },
  });
  eslint.addOverride({ files: ['src/values/*.ts', 'test/values/*.ts'], rules: { 'no-bitwise': 'off' } });

  const format = project.addTask('format', { description: 'Format all TypeScript, and sort its imports' });
  format.spawn(eslint.eslintTask, { args: ['--fix'] });

  const lint = project.addTask('lint', { description: 'Run eslint, shellcheck and the type checker' });
  lint.spawn(eslint.eslintTask);
  lint.exec('scripts/shellcheck.sh');
  lint.exec('tsc --noEmit');
  lint.exec('tsc --project examples');
}
