#!/usr/bin/env node
import '../../../dist/hilum.js';
