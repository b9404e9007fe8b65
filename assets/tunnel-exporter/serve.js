// Serves the metrics of this node's tunnels and guards. It has no privilege, and reads only what sample.sh writes.
//   ADDRESS, PORT   where to listen
//   OPTIONAL        the names among INTERFACES and GUARD_TABLES that some nodes rightly lack
// sample.sh describes the other variables.
'use strict';
const { readFileSync, statSync } = require('node:fs');
const { createServer } = require('node:http');
const { TunnelMetrics } = require('./metrics.js');

const POLL_MS = 1000;
const MAX_SAMPLE_AGE_SECONDS = 60;

const { ADDRESS, PORT, SAMPLE_FILE } = process.env;
const namesIn = (variable) => (process.env[variable] ?? '').split(' ').filter(Boolean);
const metrics = new TunnelMetrics({
  interfaces: namesIn('INTERFACES'),
  guardTables: namesIn('GUARD_TABLES'),
  optional: namesIn('OPTIONAL'),
});

let readVersion;
function readNewSample() {
  const version = statSync(SAMPLE_FILE, { throwIfNoEntry: false })?.mtimeMs;
  if (version === undefined || version === readVersion) return;
  readVersion = version;
  metrics.update(readFileSync(SAMPLE_FILE, 'utf8'));
}

function answer(path) {
  if (path !== '/metrics') return [404, 'the metrics are at /metrics\n'];
  // Old figures would hide a fault, while a failed scrape raises an alert.
  const age = Date.now() / 1000 - (metrics.sample?.time ?? 0);
  if (age > MAX_SAMPLE_AGE_SECONDS) return [503, 'no recent sample; see the log of the container "sampler"\n'];
  return [200, metrics.render()];
}

const server = createServer({ requestTimeout: 10_000, headersTimeout: 10_000 }, (request, response) => {
  const [status, body] = answer(request.url.split('?')[0]);
  response.writeHead(status, { 'Content-Type': 'text/plain; version=0.0.4' }).end(body);
});
server.maxConnections = 256;

// As process 1, Node would ignore the signal.
process.on('SIGTERM', () => process.exit(0));
readNewSample();
setInterval(readNewSample, POLL_MS);
server.listen(Number(PORT), ADDRESS);
