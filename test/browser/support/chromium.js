import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

const OFFLINE = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'];

/** The Chromium on the PATH, which draws WebGL in software where there is no GPU. */
export function launchChromium() {
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath, args: [...OFFLINE, '--enable-unsafe-swiftshader'] });
}
