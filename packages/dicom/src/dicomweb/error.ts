interface Details {
  /** The same call may succeed later. */
  transient?: boolean;
  status?: number;
  retryAfterMs?: number;
  /** The reply was larger than `maxBytes`. */
  overLimit?: boolean;
  cause?: unknown;
}

/** The message quotes neither the URL nor the reply, which can hold a patient's details or a secret. */
export class DicomWebError extends Error {
  readonly transient: boolean;
  readonly notFound: boolean;
  readonly overLimit: boolean;
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(message: string, { transient = false, overLimit = false, status, retryAfterMs, cause }: Details = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.transient = transient;
    this.notFound = status === 404 || status === 410;
    this.overLimit = overLimit;
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

const ADVICE: Partial<Record<number, string>> = {
  401: 'Check the credentials.',
  403: 'The account lacks permission for this.',
  404: 'Nothing is there: check the UID and the DICOMweb base URL.',
};

/** RFC 9110 10.2.3: seconds, or a date. */
function retryAfterMs(header = ''): number | undefined {
  const wait = /^\d+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

export function statusError(server: string, status: number, retryAfter?: string): DicomWebError {
  return new DicomWebError(`${server} answered with HTTP ${status}. ${ADVICE[status] ?? ''}`.trim(), {
    status,
    transient: [408, 425, 429].includes(status) || (status >= 500 && status !== 501 && status !== 505),
    retryAfterMs: retryAfterMs(retryAfter),
  });
}

export function connectionError(server: string, cause: unknown): DicomWebError {
  const { code, name } = cause as { code?: unknown; name?: string };
  const label = typeof code === 'string' ? code : (name ?? 'unknown');
  if (/CERT|UNABLE_TO_VERIFY/.test(label)) {
    const advice = 'Check its name and dates, or supply the certificate of its CA.';
    return new DicomWebError(`${server} has a certificate that is not trusted (${label}). ${advice}`, { cause });
  }
  if (label === 'UND_ERR_INVALID_ARG') {
    return new DicomWebError(`${server} was not called: the credentials hold a character that HTTP forbids.`);
  }
  const what = /timeout/i.test(label) ? 'did not answer in time' : 'could not be reached, or broke off';
  return new DicomWebError(`${server} ${what} (${label}).`, { transient: true, cause });
}
