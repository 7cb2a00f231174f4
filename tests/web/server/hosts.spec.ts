// How the server finds hosts, and what it knows of one that is down.
import { expect, test } from "../support/fixtures";
import { Host } from "../support/host";
import { Site } from "../support/site";

const overview = async (site: Site) => (await site.ask("api/hosts")).text;
const lastSeen = (text: string) => /<last_seen>(.*?)</.exec(text)?.[1];

test("a host whose password is kept is shown, and the password is not", async ({ desk }) => {
  const host = await Host.withCards(desk, "attic");
  await host.submit("frames", ["a", "b"]);
  const address = await host.openPort();
  desk.write(`config/stoker/passwords/${address}`, "a slip");
  const site = await Site.start(desk, []);
  await expect.poll(() => overview(site)).toContain("has refused the password");
  expect(await overview(site)).not.toContain("a slip");

  desk.write(`config/stoker/passwords/${address}`, host.password());
  await expect.poll(() => overview(site)).toContain("<state>running</state>");
  await site.logIn();
  for (const name of ["session", "hosts", "tasks", "transfers", "batches", "messages", "stoker_why"]) {
    const { status, text } = await site.ask(`api/${name}?host=${address}`);
    expect(status, text).toBe(200);
    expect(text).not.toContain(host.password());
  }
  expect((await site.ask("api/stoker_control", { host: address, verb: "abort", name: "b" })).status).toBe(
    200,
  );
  await expect.poll(() => host.states()).toEqual({ a: "running" });
});

test("since when a host is down outlasts the server", async ({ desk }) => {
  const host = await Host.withCards(desk, "attic");
  const first = await Site.start(desk, [host]);
  await expect.poll(() => overview(first)).toContain("<status>");
  await host.stop();
  await expect.poll(() => overview(first)).toContain("<problem>");
  const since = lastSeen(await overview(first));
  expect(since).toBeDefined();
  expect((await first.ask("api/tasks?host=attic")).text).toContain("attic is down");
  await first.server.stop();

  const second = await Site.start(desk, [host]);
  expect(lastSeen(await overview(second))).toBe(since);
  await host.start();
  await expect.poll(() => overview(second)).toContain("<status>");
  expect(await overview(second)).not.toContain("<problem>");
});

test("no look waits for a host that hangs", async ({ desk }) => {
  const host = await Host.withCards(desk, "attic");
  const site = await Site.start(desk, [host]);
  await expect.poll(() => overview(site)).toContain("<status>");
  host.freeze();
  const answers = await Promise.all(
    ["stoker_history", "tasks"].map((name) => site.ask(`api/${name}?host=attic`)),
  );
  for (const { text } of answers) expect(text).toMatch(/has not answered for|has stopped answering/);
});
