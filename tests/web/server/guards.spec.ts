// Who may read and steer, and what never leaves the server.
import { statSync } from "node:fs";
import { built } from "../support/desk";
import { expect, test } from "../support/fixtures";
import { Host } from "../support/host";
import { Site } from "../support/site";

const pause = { host: "attic", verb: "pause", name: "host" };

test("on loopback anyone may watch, and steering needs a login", async ({ desk }) => {
  const host = await Host.withCards(desk, "attic");
  const site = await Site.start(desk, [host]);
  const mode = async () => JSON.parse(await host.stoker("status", "--json")).computing.mode;
  expect(statSync(desk.path("config/stoker/web_password")).mode & 0o777).toBe(0o600);
  expect(site.server.output).not.toContain(site.password);
  await expect.poll(async () => (await site.ask("api/hosts")).text).toContain("<cards>");

  expect((await site.ask("api/stoker_control", pause)).status).toBe(401);
  expect((await site.ask("api/stoker_control", pause, { Authorization: "Bearer " })).status).toBe(401);
  expect((await site.ask("api/stoker_history_task?host=attic&id=1")).status).toBe(401);
  expect((await site.ask("api/login", { password: "" })).status).toBe(403);
  await site.logIn();
  expect((await site.ask(`api/stoker_control?${new URLSearchParams(pause)}`)).status).toBe(405);
  expect((await site.ask(`api/stoker_cost?${new URLSearchParams(pause)}`)).status).toBe(200);
  expect(await mode()).toBe("auto");
  expect((await site.ask("api/stoker_control", pause)).status).toBe(200);
  expect(await mode()).toBe("never");

  await site.ask("api/logout", {});
  expect((await site.ask("api/stoker_control", { ...pause, verb: "resume" })).status).toBe(401);
  expect(await site.server.stop()).toBe(0);
});

test("another name, a proxy or another site gets nothing", async ({ desk }) => {
  const site = await Site.start(desk, [new Host(desk, "attic")]);
  const cases: [Record<string, string>, number][] = [
    [{ Host: "localhost:8000" }, 200],
    [{ Host: "[::1]:8000" }, 200],
    [{ Host: "rebound.example" }, 401],
    [{ Host: "127.0.0.1.rebound.example" }, 401],
    [{ "X-Forwarded-For": "192.0.2.1" }, 401],
    [{ Origin: "http://other.example" }, 403],
    [{ Origin: "null" }, 403],
    [{ "Sec-Fetch-Site": "same-site" }, 403],
  ];
  for (const [headers, status] of cases)
    expect((await site.ask("api/hosts", undefined, headers)).status, JSON.stringify(headers)).toBe(status);
  await site.logIn();
  expect((await site.ask("api/hosts", undefined, { Host: "rig.example" })).status).toBe(200);
  expect((await site.ask("api/stoker_control", pause, { Origin: "http://other.example" })).status).toBe(403);
});

for (const flags of [["--listen", "0.0.0.0"], ["--require-login"]]) {
  test(`with ${flags[0]} everything needs a login`, async ({ desk }) => {
    const site = await Site.start(desk, [new Host(desk, "attic")], ...flags);
    for (const path of ["hosts", "tasks?host=attic"])
      expect((await site.ask(`api/${path}`)).status).toBe(401);
    expect((await site.ask("api/session")).text).not.toContain(desk.folder);
    await site.logIn();
    expect((await site.ask("api/hosts")).text).toContain("<name>attic</name>");
  });
}

test("only the listed operations, arguments and files are served", async ({ desk }) => {
  const site = await Site.start(desk, [await Host.withCards(desk, "attic")]);
  await site.logIn();
  for (const name of ["quit", "get_state", "get_proxy_settings", "set_cc_config", "stoker_submit"])
    expect((await site.ask(`api/${name}`, { host: "attic" })).status, name).toBe(404);
  for (const path of ["../../bin/stoker", "%2e%2e/index.html", "api/tasks?host=%ff"])
    expect((await site.ask(path)).status, path).toBe(404);
  expect((await site.ask("api/stoker_why", { host: "attic", "name/><quit": "1" })).text).toContain(
    "has no argument",
  );
  const { text } = await site.ask("api/stoker_control", { ...pause, name: "</name><name>host" });
  expect(text).toContain('is called "&lt;/name&gt;&lt;name&gt;host"');
  expect((await site.ask("api/login", { password: "x".repeat(2 ** 20) })).status).toBe(413);
  expect((await site.ask("")).headers["content-security-policy"]).toContain("frame-ancestors 'none'");
});

test("a mistake in the flags is named", async ({ desk }) => {
  const site = await Site.start(desk, [new Host(desk, "attic")]);
  desk.write("blank", "\n");
  const cases: [string[], string][] = [
    [["--port", new URL(site.url).port], "is taken"],
    [["--port", "70000"], "--port must be from 0 to 65535"],
    [["--port", "0", "--dir", "a/data", "--dir", "b/data"], "two hosts are called data"],
    [["--port", "0", "--host", "http://rig/"], "is not a host"],
    [["--port", "0", "--login-file", "blank"], "blank:1: the password is empty"],
    [["--demo", "--dir", "attic"], "leave out --dir"],
  ];
  for (const [flags, message] of cases)
    await expect(desk.run(built("bin/stoker"), ["web", ...flags])).rejects.toThrow(message);
});
