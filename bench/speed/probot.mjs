// The peer: Probot answers a webhook once BullMQ has put it on Redis.
import { Queue } from "bullmq";
import { Probot, Server } from "probot";

const env = process.env;
const queue = new Queue("events", { connection: { host: "127.0.0.1", port: Number(env.REDIS_PORT) } });
const server = new Server({
  host: "127.0.0.1",
  port: Number(env.PORT),
  webhookPath: "/webhooks/github",
  // Neither side logs a line for each request.
  log: (await import("pino")).pino({ level: "warn" }),
  Probot: Probot.defaults({
    appId: env.UPHELD_GITHUB_APP_ID,
    privateKey: env.UPHELD_GITHUB_PRIVATE_KEY,
    secret: env.UPHELD_GITHUB_WEBHOOK_SECRET,
    baseUrl: env.UPHELD_GITHUB_API_URL,
    logLevel: "warn",
  }),
});
await server.load((app) => {
  app.on("pull_request", (context) => queue.add(context.name, context.payload));
});
await server.start();
