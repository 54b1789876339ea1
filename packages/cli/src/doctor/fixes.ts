import { messageOf, UsageError } from '@hilum/core';
import { variableOf, type SettingName } from '@hilum/runtime';

type Fix = [sign: RegExp, fix: string];

const REFUSED = /HTTP 40[13]/;
const login = (server: string): Fix => [REFUSED, `The login is HILUM_${server}_USERNAME, _TOKEN or _TOKEN_URL.`];

const FOR_ANY: Fix[] = [
  [/ALTNAME/, 'Use the host name that its certificate gives.'],
  [/UNABLE_TO_(VERIFY|GET_ISSUER)|SELF_SIGNED/, "Name its authority's PEM file in HILUM_CA_FILE."],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'That port does not speak TLS.'],
];

/** The first whose sign is found applies. Numbers are PostgreSQL's error codes. */
const FOR_SETTING: Partial<Record<SettingName, Fix[]>> = {
  archiveUrl: [
    login('ARCHIVE'),
    [/HTTP 4|JSON/, 'HILUM_ARCHIVE_URL is what comes before /studies, as in https://pacs.example.org/dicom-web.'],
    [/UND_ERR_SOCKET/, 'Check the port of HILUM_ARCHIVE_URL, and whether it should start with https://.'],
  ],
  bridge: [[/HTTP 4|JSON/, "HILUM_BRIDGE=orthanc needs Orthanc's REST API: see HILUM_ORTHANC_URL, or use qido."]],
  kafkaBrokers: [[/ENOTFOUND|EAI_AGAIN|ECONNREFUSED/, "Each broker's advertised address must be in reach too."]],
  databaseUrl: [
    [/\b28P01\b/, 'Check the user and the password, in which % is written %25.'],
    [/\b28000\b.*(no encryption|SSL off)/, 'Add ?sslmode=verify-full to the URL, or admit this host in pg_hba.conf.'],
    [/\b3D000\b/, "Create it, with Hilum's user as its owner."],
    [/does not support SSL/, 'Turn TLS on at the server, or put sslmode=disable in the URL.'],
    [/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|timeout/, 'Check its host and port, and any firewall between.'],
  ],
  fhirUrl: [login('FHIR')],
};

function signsOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  return `${(error as NodeJS.ErrnoException).code ?? ''} ${error.message} ${signsOf(error.cause)}`;
}

/** The clients know what went wrong, but not which setting put them there. */
export function withFix(error: unknown, setting: SettingName): string {
  const message = messageOf(error).replace(/\.?$/, '.');
  if (error instanceof UsageError) return message;
  const signs = signsOf(error);
  const [, fix] = [...FOR_ANY, ...(FOR_SETTING[setting] ?? [])].find(([sign]) => sign.test(signs)) ?? [];
  const text = fix ? `${message} ${fix}` : message;
  return text.includes('HILUM_') ? text : `${text} Check ${variableOf(setting)}.`;
}
