// What npm runs before it packs Hilum, or installs it from a folder or from git.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { npm_config_global: global, npm_config_install_links: copies, _PACOTE_NO_PREPARE_: fromGit } = process.env;

if (global && fromGit && !copies) {
  console.error('Add --install-links, or npm will link to a clone that it then deletes.');
  process.exit(1);
}
// With --global, npm does not install the tools that build the package.
if (!existsSync('node_modules')) execSync('npm ci --global=false --ignore-scripts --include=dev', { stdio: 'inherit' });

await import('./build.js');
await import('./build-types.js');
