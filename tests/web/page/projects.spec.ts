// Projects, their transfers and their words; account managers; and the demo.
import { existsSync } from "node:fs";
import { button, expect, openLoggedIn, order, row, test } from "../support/fixtures";
import { Host } from "../support/host";
import { account, Project } from "../support/project";
import { Site } from "../support/site";

test("a project is attached, updated and removed", async ({ desk, page }) => {
  const project = await Project.start(desk);
  project.name = "&lt;b&gt;Orbits&lt;/b&gt;";
  const host = await Host.withCards(desk, "attic");
  await openLoggedIn(page, await Site.start(desk, [host]), "projects");
  await button(page, "Attach a project").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("will download this project's programs and run them");
  await dialog.getByLabel("project's address").fill(project.url);
  await dialog.getByLabel("E-mail").fill(account.email);
  await dialog.getByLabel("Password").fill("a slip");
  await button(dialog, "Attach").click();
  await expect(dialog.getByRole("alert")).toContainText("Invalid password");
  await dialog.getByLabel("Password").fill(account.password);
  await button(dialog, "Attach").click();
  await expect(dialog).toContainText("attic is attached to");
  await button(dialog, "Close").click();
  await expect(row(page, "Orbits")).toContainText(/<b>Orbits<\/b>.*2,400.*1,200/);

  project.credit = 1500;
  project.toSay = `<message priority="high">Visit &lt;a href="/"&gt;us&lt;/a&gt;</message>${project.stuckTask()}`;
  await order(page, "Update", "one request to the project's server");
  await expect(row(page, "Orbits")).toContainText("1,500");
  await order(page, "No new tasks", "No work is lost");
  await expect(button(page, "Allow new tasks")).toBeVisible();

  await page.getByRole("link", { name: "Transfers" }).click();
  await button(row(page, /orbit_100.*Waiting to retry/), "Why?").click();
  await expect(dialog).toContainText(/It has failed.*503/);
  await button(dialog, "Close").click();
  const tries = project.timesAsked("/orbit_100");
  await order(page, "Retry now", "one request");
  await expect.poll(() => project.timesAsked("/orbit_100")).toBeGreaterThan(tries);

  await page.getByRole("link", { name: "Log" }).click();
  await page.getByRole("searchbox").fill("visit");
  await expect(page.locator("tbody tr")).toHaveText([/Visit <a href="\/">us<\/a>/]);
  await button(page, "Why?").click();
  await order(page, "Remove", "1 task here thrown away");
  expect(JSON.parse(await host.stoker("projects", "--json")).projects).toEqual([]);
});

test("a wrong account key is not taken for a success", async ({ desk, page }) => {
  const project = await Project.start(desk);
  await openLoggedIn(page, await Site.start(desk, [await Host.withCards(desk, "attic")]), "projects");
  await button(page, "Attach a project").click();
  const dialog = page.getByRole("dialog");
  await button(dialog, "Use an account key").click();
  await dialog.getByLabel("project's address").fill(project.url);
  await dialog.getByLabel("Account key").fill("slip");
  await button(dialog, "Attach").click();
  await expect(dialog.getByRole("alert")).toContainText("has not accepted this host: Invalid or missing");
});

test("a stuck transfer is a trouble while the history is off", async ({ desk, page }) => {
  const project = await Project.start(desk);
  project.toSay = project.stuckTask();
  desk.write("attic/stoker.xml", "<stoker><history_days>0</history_days></stoker>");
  const host = await Host.withCards(desk, "attic");
  await host.stoker("attach", project.url, "--key", "key");
  await expect.poll(() => host.stoker("transfers")).toContain("retrying");
  await page.goto((await Site.start(desk, [host])).url);
  await expect(page.getByRole("list", { name: "Trouble" })).toContainText("1 transfer is stuck on attic");
});

test("an account manager is joined, synchronised with and left", async ({ desk, page }) => {
  const project = await Project.start(desk);
  await openLoggedIn(page, await Site.start(desk, [await Host.withCards(desk, "attic")]), "projects");
  await button(page, "Join an account manager").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("the manager decides which projects");
  await dialog.getByLabel("manager's address").fill(project.managerUrl);
  await dialog.getByLabel("Name").fill(account.email);
  await dialog.getByLabel("Password").fill("a slip");
  await button(dialog, "Join").click();
  await expect(dialog.getByRole("alert")).toContainText(/password/i);
  await dialog.getByLabel("Password").fill(account.password);
  await button(dialog, "Join").click();
  await expect(dialog).toContainText("attic has joined");
  await button(dialog, "Close").click();

  const calls = project.timesAsked("/manager/rpc.php");
  await order(page, "Synchronise attic with Steward", "They may attach projects");
  expect(project.timesAsked("/manager/rpc.php")).toBeGreaterThan(calls);
  await order(page, "Leave Steward", "The projects stay attached");
  await expect(row(page, "attic")).toContainText("None");
});

test("the demo has work, a failure and a host that is down, and leaves nothing behind", async ({
  desk,
  page,
}) => {
  const site = await Site.start(desk, [], "--demo");
  await openLoggedIn(page, site);
  await expect(page.getByRole("list", { name: "Trouble" })).toContainText(/garage has been down since/);
  await expect(page.getByRole("region", { name: "attic" })).toContainText(/survey-\d+#/);
  await expect(page.getByRole("region", { name: "attic" })).toContainText("Primes@Demo");
  await page.getByRole("article").getByRole("heading").getByRole("link").first().click();
  await expect(page.getByRole("img", { name: "tasks and idle times" })).toBeVisible();
  await page.goto(`${site.url}#/history?outcome=done`);
  await expect(row(page, /range_\d+_0/).first()).toBeVisible();
  await page.getByRole("link", { name: "Batches", exact: true }).click();
  await button(page, "Why? spot-check").click();
  await expect(page.getByRole("dialog")).toContainText(/spot-check-000.*It failed/);

  const folder = /\((.*)\/attic\)/.exec(site.server.output)?.[1] ?? "";
  expect(existsSync(folder)).toBe(true);
  expect(await site.server.stop()).toBe(0);
  expect(existsSync(folder)).toBe(false);
});
