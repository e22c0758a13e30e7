// Joins sandbox-runtime to engine.py, with JSON lines on the standard streams. It decides nothing.
import { createInterface } from "node:readline";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const { SandboxManager } = await import(process.argv[2]);

async function hear() {
  const { value, done } = await lines.next();
  return done ? null : JSON.parse(value);
}

// Python answers in the order of the questions.
function ask(message) {
  process.stdout.write(JSON.stringify(message) + "\n");
  return hear();
}

async function end() {
  SandboxManager.cleanupAfterCommand();
  await SandboxManager.reset();
  process.exit();
}

// The engine gives its relay 0.6 s to start, which a busy machine can miss.
async function initialize(config, triesLeft) {
  try {
    await SandboxManager.initialize(config, async ({ host }) => (await ask({ host })) === true);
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
