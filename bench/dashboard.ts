// What the dashboard's pages wait for, over REST on a made-up history: `npx tsx bench/dashboard.ts [CALLS...]`.
import { openHub } from "../src/hosts/node/local-hub.ts";
import { fillHistory } from "../test/browser/support/history.ts";
import { startUi } from "../test/browser/support/serving.ts";
import { percentile, scratchHome, timed } from "./harness.ts";

const ROUNDS = 21;
const median = (times: number[]) => Number(percentile(times, 0.5).toFixed(1));
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000, 1_000_000];

for (const calls of sizes) {
  const { env } = scratchHome();
  const filling = openHub({ env });
  fillHistory(filling.hub.services, calls);
  // Training would otherwise run beside what is timed.
  for (const { name } of filling.hub.jobs) filling.host.db.run("INSERT INTO jobs VALUES (?, ?)", name, Date.now());
  await filling.close();

  const ui = await startUi(env);
  try {
    const post = async (path: string, body: object, headers = {}) => {
      const reply = await fetch(`${ui.url}/api/${path}`, { method: "POST", body: JSON.stringify(body), headers });
      if (!reply.ok) throw new Error(await reply.text());
      return reply.json();
    };
    const { token } = await post("sign-in", { code: ui.link.split("code=")[1] });
    const call = (tool: string, args: object) =>
      post(`tools/${tool}`, args, { authorization: `Bearer ${token}`, "spine-history": "off" });
    const tallying = await timed(async () => {
      while ((await call("call_statistics", {})).partial);
    });
    const rows: Record<string, object> = { "tallying it all, once": { takes: Math.round(tallying) } };
    /** The longest that another client waits while a request is answered. */
    const longestWait = async (request: Promise<unknown>) => {
      let [done, longest] = [false, 0];
      const answered = request.finally(() => {
        done = true;
      });
      while (!done) longest = Math.max(longest, await timed(async () => (await fetch(`${ui.url}/health`)).text()));
      await answered;
      return longest;
    };
    const [{ session }] = (await call("session_calls", { limit: 1 })).calls;
    const requests = {
      "figures of a day": ["call_statistics", { range: "day" }],
      "figures of 30 days": ["call_statistics", { range: "month" }],
      "latest calls": ["session_calls", { limit: 10 }],
      "list of sessions": ["session_list", { all_projects: true, limit: 30 }],
      "a session's timeline": ["session_calls", { session, limit: 51 }],
      "failed calls": ["session_calls", { failed: true, limit: 50 }],
      "a search of failed calls that finds none": ["session_calls", { failed: true, query: "walrus", limit: 50 }],
      "the same, by session": ["session_list", { all_projects: true, failed: true, query: "walrus", limit: 30 }],
      "a search of all sessions that finds none": ["session_list", { all_projects: true, query: "walrus", limit: 30 }],
      "a search of all calls that finds none": ["session_calls", { query: "walrus", limit: 50 }],
      "recurring sequences": ["neural_patterns", { action: "analyze" }],
    } as const;
    for (const [name, [tool, args]] of Object.entries(requests)) {
      const times: number[] = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await timed(() => call(tool, args)));
      const waits: number[] = [];
      for (let round = 0; round < ROUNDS; round++) waits.push(await longestWait(call(tool, args)));
      rows[name] = { takes: median(times), "others wait": median(waits) };
    }
    const { total } = await call("call_statistics", { range: "month" });
    console.log(`${calls} calls, of which ${total.calls} were counted. Milliseconds, the median of ${ROUNDS}:`);
    console.table(rows);
  } finally {
    await ui.stop();
  }
}
