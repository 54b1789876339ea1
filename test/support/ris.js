import { once } from 'node:events';
import hl7 from 'simple-hl7';

/** A RIS played by simple-hl7, which parses each message and writes the acknowledgement. `reply` may tamper with it. */
export async function startRis(reply = (request, response) => response.end()) {
  const messages = [];
  const listener = hl7.Server.createTcpServer((error, request, response) => {
    if (error) return;
    messages.push(request.msg);
    reply(request, response);
  });
  listener.start({ host: '127.0.0.1', port: 0 });
  await once(listener.server, 'listening');
  return { messages, url: `mllp://127.0.0.1:${listener.server.address().port}`, stop: () => listener.stop() };
}
