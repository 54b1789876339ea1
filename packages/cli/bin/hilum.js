#!/usr/bin/env -S node --single-threaded-gc
// Fetched images set off frequent collections, in which V8's helper threads would use a third of a worker's CPU.
import './check-node.js';

await import('../../../dist/hilum.js');
