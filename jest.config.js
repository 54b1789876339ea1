/** Jest runs CommonJS, so these are compiled for it. */
const ESM_ONLY = [
  'd3-contour',
  '@remix-run',
  '@exodus/bytes',
  'd3-array',
  'internmap',
  'p-limit',
  'yocto-queue',
  '@seriousme',
  'is-plain-obj',
  'jose',
  'openid-client',
  'oauth4webapi',
  'oauth2-mock-server',
];

// For the tests that load ONNX Runtime themselves. Within a test, process.env does not reach native code.
process.env.ORT_DISABLE_TELEMETRY = '1';

export default {
  roots: ['<rootDir>/packages', '<rootDir>/services', '<rootDir>/extension', '<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testEnvironment: '<rootDir>/test/support/environment.cjs',
  testTimeout: 120_000,
  // Many tests wait on servers, so even two cores keep two workers busy.
  maxWorkers: 2,
  moduleNameMapper: { '^hilum/package.json$': '<rootDir>/package.json' },
  transformIgnorePatterns: [`/node_modules/(?!(${ESM_ONLY.join('|')})/)`],
  transform: {
    '\\.m?[jt]sx?$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true },
        },
      },
    ],
  },
};
