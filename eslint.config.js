import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** Each layer may import only those before it. */
const LAYERS = [
  ['packages/core'],
  ['packages/dicom'],
  ['packages/inference'],
  ['services/runtime'],
  ['services/ai-worker', 'services/orchestrator'],
  ['packages/cli'],
];

const layerRules = LAYERS.flatMap((layer, depth) =>
  layer.map((folder) => {
    const forbidden = LAYERS.slice(depth)
      .flat()
      .map((other) => `@hilum/${other.split('/')[1]}`);
    const patterns = [
      { group: forbidden, message: 'Imports run one way: core ← dicom ← inference ← services ← cli.' },
      { regex: '^(\\.\\./)+((packages|services)/)?[\\w-]+/src/', message: 'Import another package by its name.' },
      ...(depth === 0 ? [{ group: ['node:*'], message: 'The core runs in a browser too.' }] : []),
    ];
    return {
      files: [`${folder}/src/**`],
      ignores: ['**/*.test.ts'],
      rules: { 'no-restricted-imports': ['error', { patterns }] },
    };
  }),
);

export default defineConfig(
  globalIgnores(['**/dist', '**/.venv', '.cache', '.nx']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.{ts,tsx}'], extends: [tseslint.configs.recommended] },
  {
    files: ['**/src/**/*.{ts,tsx}'],
    ignores: ['**/*.test.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-extraneous-class': ['error', { allowWithDecorator: true }],
      // Every index is checked by the compiler, and loops over pixels and weights keep their own bounds.
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  layerRules,
  {
    files: ['extension/src/**/*.{ts,tsx}'],
    ignores: ['**/*.test.ts'],
    rules: {
      // Event handlers.
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      'no-restricted-imports': [
        'error',
        { patterns: [{ regex: '^(node:|@hilum/(?!core$|dicom/report-reader$))', message: 'This runs in a browser.' }] },
      ],
    },
  },
);
