export { checkOidc } from './access/oidc.ts';
export { backfill } from './backfill.ts';
export * from './bridges/index.ts';
export * from './deliveries/index.ts';
export { checkDatabase, migrate } from './ledger/open-ledger.ts';
export { startEmbedded, startOrchestrator } from './service.ts';
