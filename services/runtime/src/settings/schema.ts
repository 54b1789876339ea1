import * as z from 'zod';
import {
  certificate,
  choice,
  duration,
  flag,
  interval,
  keepingTime,
  list,
  origins,
  postgresUrl,
  secret,
  secrets,
  text,
  url,
  whole,
} from './fields.ts';
import { rulesField } from './rules.ts';

const service = {
  host: text().prefault('127.0.0.1').describe('The address to listen on'),
  port: whole(0, 65_535).optional().describe('The port to listen on: 8080, or 8081 for a worker'),
  logLevel: choice('debug', 'info', 'warn', 'error', 'silent')
    .prefault('info')
    .describe('How much to log: debug, info, warn, error or silent'),
  drainTimeout: interval().prefault('25s').describe('How long work in hand may take after SIGTERM'),
  shadow: flag().prefault('false').describe('Analyse and record, but send nothing to the archive or the RIS'),
  rules: rulesField.optional().describe('Which findings give which priority'),
  minAge: whole(0, 150).optional().describe('Skip patients younger than this, in years; 16 if not set'),
  ca: certificate().optional().describe("A private authority's certificates, trusted for every connection"),
  serviceKeys: secrets().optional().describe('Keys with which other systems announce studies and post images'),
};

const orchestrator = {
  databaseUrl: postgresUrl().optional().describe("The ledger's PostgreSQL database"),
  migrate: flag().prefault('true').describe('Bring the database up to date at start'),
  waitCap: duration().prefault('24h').describe('A study that has waited this long unread is lifted'),
  priorAge: keepingTime().optional().describe('A study this old when it arrives is back-filled; none is if not set'),
  assumeReadAfter: keepingTime()
    .optional()
    .describe('A study unchanged for this long is marked as read; never if not set'),
  retention: keepingTime()
    .optional()
    .describe('How long the ledger keeps a study that has been read; for ever if not set'),
  auditRetention: keepingTime().optional().describe('How long the audit trail is kept; for ever if not set'),
  resendAfter: interval().prefault('2m').describe("How long to wait for a worker's reply before asking again"),
  giveUpAfter: duration().prefault('3d').describe('How long a study may meet errors before it is listed as failed'),
  liveWindow: whole(1, 10_000).prefault('256').describe('The most live images with the workers at once'),
  backfillWindow: whole(1, 10_000).prefault('16').describe('The most back-filled images with the workers at once'),
  publicUrl: url().optional().describe('Where browsers reach Hilum, such as https://hilum.example.org'),
  allowedOrigins: origins()
    .optional()
    .describe("Other web origins that may call the API with a token, such as a site's own OHIF"),
  oidcIssuer: url().optional().describe("The identity provider's issuer URL"),
  oidcAudience: text().optional().describe('The audience that access tokens must name'),
  oidcClientId: text().optional().describe("Hilum's client ID, for signing in from a browser"),
  oidcClientSecret: text().optional().describe('Its secret; none for a public client'),
  oidcScope: text().prefault('openid profile').describe('The scope to ask for at sign-in'),
  oidcRolesClaim: text().prefault('roles').describe('The claim that lists roles or groups, such as realm_access.roles'),
  oidcReaderRoles: list().prefault('hilum-reader').describe('Values of that claim that give the reader role'),
  oidcAdminRoles: list().prefault('hilum-admin').describe('Values of that claim that give the admin role'),
  sessionLifetime: duration().prefault('12h').describe('How long a sign-in lasts'),
  readerKeys: secrets().optional().describe('Keys with the reader role'),
  adminKeys: secrets().optional().describe('Keys with the admin role'),
};

const worker = {
  pack: text().optional().describe('The model pack: a folder, or hf://OWNER/NAME@COMMIT'),
  threads: whole(1).optional().describe('The most cores to use; all if not set'),
  device: choice('auto', 'cpu', 'cuda').prefault('auto').describe('Where the networks run: auto, cpu or cuda'),
  reportClass: choice('comprehensive-3d', 'comprehensive')
    .prefault('comprehensive-3d')
    .describe("The report's SOP class: comprehensive-3d or comprehensive"),
  capture: flag().prefault('true').describe('Store a secondary capture of each image with a flagged finding'),
};

const archive = {
  archiveUrl: url().optional().describe("The archive's DICOMweb root"),
  archiveUsername: text().optional().describe('The user name, for basic authentication'),
  archivePassword: text().optional().describe('Its password'),
  archiveToken: text().optional().describe('A fixed bearer token'),
  archiveTokenUrl: url().optional().describe('The token endpoint, for OAuth2 client credentials'),
  archiveClientId: text().optional().describe("The OAuth2 client's ID"),
  archiveClientSecret: text().optional().describe("The OAuth2 client's secret"),
  archiveScope: text().optional().describe('The OAuth2 scope to ask for'),
  archiveTimeout: interval()
    .prefault('30s')
    .describe('The longest silence in a call to the archive; a call may take four times this'),
};

const kafka = {
  kafkaBrokers: list()
    .refine(
      (brokers) => brokers.length > 0 && brokers.every((broker) => /^[\w.-]+:\d{1,5}$/.test(broker)),
      'must be HOST:PORT pairs with commas between them',
    )
    .optional()
    .describe('The brokers to start from, as HOST:PORT'),
  kafkaTls: flag().optional().describe('Connect by TLS; on by default with a user name or a certificate'),
  kafkaCertificate: certificate().optional().describe('A client certificate, for mutual TLS'),
  kafkaKey: text().optional().describe('Its private key, as PEM'),
  kafkaMechanism: choice('plain', 'scram-sha-256', 'scram-sha-512')
    .prefault('scram-sha-512')
    .describe('The SASL mechanism: plain, scram-sha-256 or scram-sha-512'),
  kafkaUsername: text().optional().describe('The SASL user name'),
  kafkaPassword: text().optional().describe('Its password'),
  kafkaPrefix: text()
    .regex(/^[\w.-]{1,200}$/, 'may hold only letters, digits, dots, dashes and underscores')
    .prefault('hilum.')
    .describe('The start of every topic and group name'),
  kafkaPartitions: whole(1, 10_000)
    .prefault('12')
    .describe('Partitions of a topic that Hilum creates; the most workers that can share it'),
  kafkaSessionTimeout: interval().prefault('15s').describe("How soon a dead replica's work passes to another"),
};

const bridges = {
  bridge: choice('orthanc', 'qido', 'none')
    .prefault('none')
    .describe('How Hilum looks for new studies: orthanc, qido or none'),
  bridgeInterval: interval().optional().describe('The pause between looks: 1s for orthanc, 15s for qido'),
  orthancUrl: url().optional().describe("Orthanc's REST root, if it is not the parent of the archive's URL"),
  qidoLookback: duration()
    .prefault('2d')
    .describe('How far back, by study date, polling looks for late studies and images'),
};

const deliveries = {
  hl7Url: url('mllp', 'mllps')
    .refine((given) => new URL(given).port !== '', 'must have a port, as in mllp://ris.example.org:2575')
    .optional()
    .describe("The RIS's MLLP listener; mllps:// is by TLS"),
  hl7Mapping: text().optional().describe('Changes to the ORU message, one FIELD=VALUE to a line'),
  fhirUrl: url().optional().describe("The FHIR R4 server's base"),
  fhirUsername: text().optional().describe('The user name, for basic authentication'),
  fhirPassword: text().optional().describe('Its password'),
  fhirToken: text().optional().describe('A fixed bearer token for it'),
  fhirTokenUrl: url().optional().describe('Its token endpoint, for OAuth2 client credentials'),
  fhirClientId: text().optional().describe("The OAuth2 client's ID"),
  fhirClientSecret: text().optional().describe("The OAuth2 client's secret"),
  fhirScope: text().optional().describe('The OAuth2 scope to ask for'),
  fhirPatientSystem: text().optional().describe('The identifier system of patient IDs'),
  fhirAccessionSystem: text().optional().describe('The identifier system of accession numbers'),
  webhookUrl: url().optional().describe('Where to post each triaged event'),
  webhookSecret: secret().optional().describe('The key that signs it'),
  deliveryTimeout: interval().prefault('15s').describe('The deadline of one delivery'),
};

export const SETTING_GROUPS = { service, orchestrator, worker, archive, kafka, bridges, deliveries };

export const settingsSchema = z.object({
  ...service,
  ...orchestrator,
  ...worker,
  ...archive,
  ...kafka,
  ...bridges,
  ...deliveries,
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingName = keyof Settings;

/** If the first of a row is set, so must the others be. */
export const NEEDS: readonly [SettingName, ...SettingName[]][] = [
  ['archiveUsername', 'archivePassword'],
  ['archivePassword', 'archiveUsername'],
  ['archiveTokenUrl', 'archiveClientId', 'archiveClientSecret'],
  ['archiveClientId', 'archiveTokenUrl'],
  ['kafkaUsername', 'kafkaPassword'],
  ['kafkaPassword', 'kafkaUsername'],
  ['kafkaCertificate', 'kafkaKey'],
  ['kafkaKey', 'kafkaCertificate'],
  ['fhirTokenUrl', 'fhirClientId', 'fhirClientSecret'],
  ['fhirClientId', 'fhirTokenUrl'],
  ['fhirUsername', 'fhirPassword'],
  ['fhirPassword', 'fhirUsername'],
  ['webhookUrl', 'webhookSecret'],
  ['oidcIssuer', 'oidcAudience'],
  ['oidcClientId', 'oidcIssuer', 'publicUrl'],
  ['oidcClientSecret', 'oidcClientId'],
];

/** One of each row may be set. */
export const RIVALS: readonly SettingName[][] = [
  ['archiveUsername', 'archiveToken', 'archiveTokenUrl'],
  ['fhirUsername', 'fhirToken', 'fhirTokenUrl'],
];

export function variableOf(name: string): string {
  return `HILUM_${name.replace(/[A-Z]/g, '_$&').toUpperCase()}`;
}
