import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import { pipeline } from 'node:stream';

const FAILED_SOP_SEQUENCE = '00081198';
const OUT_OF_RESOURCES = 0xa700;

function answer(response, status, body) {
  response.writeHead(status, { 'content-type': 'application/dicom+json' }).end(JSON.stringify(body));
}

/** Each is given `pass`, which sends the call on and hands over the real reply. */
const ANY_CALL = {
  'no reply': () => undefined,
  busy: (response) => response.writeHead(503, { 'retry-after': '1' }).end(),
  'stall in mid-reply': (response, pass) =>
    pass((reply) =>
      reply.once('data', (chunk) => response.writeHead(reply.statusCode, reply.headers).write(chunk.subarray(0, 1))),
    ),
};
const STORE = {
  ...ANY_CALL,
  'partial STOW': (response) => {
    const item = { '00081197': { vr: 'US', Value: [OUT_OF_RESOURCES] } };
    answer(response, 202, { [FAILED_SOP_SEQUENCE]: { vr: 'SQ', Value: [item] } });
  },
  'STOW that stores nothing': (response) => answer(response, 200, {}),
  'stored, but reply lost': (response, pass) => pass((reply) => reply.resume().on('end', () => response.destroy())),
};

/** Stands before an archive, and spoils one store in 8 and one other call in 60, taking the faults in turn. */
export async function startFaultyArchive(target) {
  const seen = { stores: 0, others: 0, feedPolls: 0, faults: {} };
  const server = createServer((request, response) => {
    const pass = (onReply) => {
      const onward = forward(target + request.url, { method: request.method, headers: request.headers }, onReply);
      pipeline(
        request,
        onward.on('error', () => response.destroy()),
        () => undefined,
      );
    };
    if (request.url.includes('changes?since')) seen.feedPolls++;
    const [faults, turn] = request.method === 'POST' ? [STORE, ++seen.stores / 8] : [ANY_CALL, ++seen.others / 60];
    const name = Object.keys(faults)[turn % Object.keys(faults).length];
    if (name) {
      seen.faults[name] = (seen.faults[name] ?? 0) + 1;
      faults[name](response, pass);
    } else {
      pass((reply) => pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => undefined));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { seen, url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}
