// The peer at its fastest: Probot on a bare server, with no request log, answers once BullMQ has put
// on Redis only the fields that Upheld keeps.
import { createServer } from "node:http";
import { Queue } from "bullmq";
import { createNodeMiddleware, Probot } from "probot";

const env = process.env;
const queue = new Queue("events", { connection: { host: "127.0.0.1", port: Number(env.REDIS_PORT) } });
const probot = new Probot({
  appId: env.UPHELD_GITHUB_APP_ID,
  privateKey: env.UPHELD_GITHUB_PRIVATE_KEY,
  secret: env.UPHELD_GITHUB_WEBHOOK_SECRET,
  baseUrl: env.UPHELD_GITHUB_API_URL,
  logLevel: "warn",
});

const side = ({ ref, sha, repo }) => ({ ref, sha, repo: repo.id });

function kept({ action, repository, pull_request: pull }) {
  const { number, title, body, created_at, updated_at, closed_at, merged_at, merge_commit_sha } = pull;
  return {
    action,
    repository: { id: repository.id, full_name: repository.full_name },
    pull: { number, title, body, created_at, updated_at, closed_at, merged_at, merge_commit_sha },
    author: pull.user.login,
    head: side(pull.head),
    base: side(pull.base),
  };
}

const app = (bot) => bot.on("pull_request", ({ name, payload }) => queue.add(name, kept(payload)));
const middleware = await createNodeMiddleware(app, { probot, webhooksPath: "/webhooks/github" });
createServer((request, response) => middleware(request, response, () => response.writeHead(404).end()))
  .listen(Number(env.PORT), "127.0.0.1");
