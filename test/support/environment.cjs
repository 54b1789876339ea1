const { TestEnvironment } = require('jest-environment-node');

const SHARED_WITH_NODE = [
  'Error',
  'ArrayBuffer',
  'Uint8Array',
  'Int8Array',
  'Uint16Array',
  'Int16Array',
  'Uint32Array',
  'Int32Array',
  'Float32Array',
  'Float64Array',
  'BigInt64Array',
];

/** Native addons and Node's own modules build these outside Jest's sandbox, where `instanceof` would not know them. */
module.exports = class extends TestEnvironment {
  async setup() {
    await super.setup();
    for (const name of SHARED_WITH_NODE) this.global[name] = globalThis[name];
  }
};
