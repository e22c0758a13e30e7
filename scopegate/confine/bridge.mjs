// Joins sandbox-runtime to engine.py, with JSON lines on the standard streams. It decides nothing.
import { createInterface } from "node:readline";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { SandboxManager } = await import(process.argv[2]);
const { createResolvedAddressGuard, isResolvedAddressDenied } = await import(
  new URL("resolved-address-guard.js", process.argv[2])
);
const addressGuard = createResolvedAddressGuard();
const allowed = new Set();

async function hear() {
  const { value, done } = await lines.next();
  return done ? null : JSON.parse(value);
}

// Python answers in the order of the questions.
function ask(message) {
  process.stdout.write(JSON.stringify(message) + "\n");
  return hear();
}

// Why the engine would refuse a host that it was told to allow, such as a name for loopback.
function objectionTo(host, port) {
  return new Promise((resolve) =>
    addressGuard.lookupFor(port)(host, {}, (error) =>
      resolve(isResolvedAddressDenied(error) ? error.reason : ""),
    ),
  );
}

// A name is looked up only once it is permitted, since a look-up can carry data out.
async function mayConnect({ host, port }) {
  if (allowed.has(host)) return true;
  if ((await ask({ host })) !== true) return false;
  if ((await ask({ host, objection: await objectionTo(host, port) })) !== true) return false;
  allowed.add(host);
  return true;
}

async function end() {
  SandboxManager.cleanupAfterCommand();
  await SandboxManager.reset();
  process.exit();
}

// The engine gives its relay 0.6 s to start, which a busy machine can miss.
async function initialize(config, triesLeft) {
  try {
    await SandboxManager.initialize(config, mayConnect);
  } catch (error) {
    if (!triesLeft || !error.message.includes("bridge sockets")) throw error;
    await initialize(config, triesLeft - 1);
  }
}

process.stdout.on("error", end);
const job = await hear();
if (!job) await end();
process.stdin.on("end", end);
try {
  await initialize(job.config, 30);
  const line = await SandboxManager.wrapWithSandbox(job.command);
  process.stdout.write(JSON.stringify({ line }) + "\n");
} catch (error) {
  process.stdout.write(JSON.stringify({ error: error.message }) + "\n");
}
