// The first screen, and the page as a whole.
import { button, expect, openLoggedIn, test } from "../support/fixtures";
import { Host } from "../support/host";
import { Project } from "../support/project";
import { Site } from "../support/site";

test("it shows three hosts, and follows one that goes down and comes back", async ({ desk, page }) => {
  const hosts = await Promise.all([
    Host.withCards(desk, "attic"),
    Host.withCards(desk, "study", "two-nvidia"),
    Host.withCards(desk, "garage"),
  ]);
  const [attic, study, garage] = hosts;
  await Promise.all([
    attic.submit("one", ["a"]),
    study.submit("two", ["b", "c"]),
    garage.submit("three", ["d"]),
  ]);
  const site = await Site.start(desk, hosts);
  await page.goto(site.url);
  const heading = page.getByRole("heading", { level: 1 });
  const troubles = page.getByRole("list", { name: "Trouble" }).getByRole("listitem");
  await expect(page.getByText("3 of 3 hosts up · 4 of 4 cards busy")).toBeVisible();
  await expect(heading).toHaveText("All is well");
  await expect(page.getByRole("article", { name: "RTX 3080 (65:00.0)" })).toContainText(
    /Running.*°C.*[bc]#\d/,
  );

  attic.finish("a");
  await garage.stop();
  await expect(troubles).toHaveText([
    /garage has been down since \w+ \d\d:\d\d/,
    /in attic is idle\. No task/,
  ]);
  await expect(heading).toHaveText("2 things need a look");
  await expect(page.getByRole("region", { name: "garage" })).toContainText("stokerd --dir");
  await expect(page.getByRole("region", { name: "The last 24 hours" })).toContainText(
    /Tasks done1.*These figures lack garage, which is down/,
  );
  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  await expect(page.getByText("The tasks of garage are missing")).toBeVisible();

  await garage.start();
  await expect(page.locator("tbody tr").filter({ hasText: "garage" })).toContainText("d#1");
  await site.server.stop();
  await expect(page.getByRole("alert").first()).toContainText("lost touch with its server");
});

test("it tells of a night's downtime, of short gaps, and of a card that has gone", async ({ desk, page }) => {
  const host = await Host.withCards(desk, "attic");
  await host.submit("one", ["a"]);
  const { id } = JSON.parse(await host.stoker("status", "--json")).cards[0];
  const element = (name: string, fields: object, inside = "") =>
    `<${name}>${Object.entries(fields)
      .map(([key, value]) => `<${key}>${value}</${key}>`)
      .join("")}${inside}</${name}>`;
  const until = Date.now() / 1000;
  const since = until - 86400;
  const work = (from: number, to: number) =>
    element("spans", {
      from: since + 3600 * from,
      to: since + 3600 * to,
      busy: 1,
      busy_share: 0.75,
      reason: "there are no tasks",
    });
  const card = (fields: object, spans: string) =>
    element("cards", { oldest: 0, busy_share: 0.75, ...fields }, spans);
  const cards = card({ id }, work(2, 6) + work(16, 24)) + card({ id: "00000007", name: "Lost" }, work(2, 6));
  await page.route("**/api/stoker_timeline?*", (route) =>
    route.fulfill({ body: element("report", { since, until }, cards) }),
  );
  await page.goto((await Site.start(desk, [host])).url);
  await expect(page.getByRole("list", { name: "Trouble" }).getByRole("listitem")).toHaveText([
    /The Lost \(00000007\) is missing from attic/,
    /attic was not running for 12 h of the last day/,
    /stood idle for 3 h of the last day. The main reason: there are no tasks/,
  ]);
  await page.getByRole("link", { name: "See the card" }).click();
  await expect(page.getByRole("main")).toContainText(/busy for 37% of the time.*did nothing for 15 h in all/);
});

test("a link with a wrong password says so", async ({ desk, page }) => {
  await page.goto(`${(await Site.start(desk, [new Host(desk, "attic")])).url}#login=old`);
  await expect(page.getByRole("alert")).toContainText("The link has not logged you in");
});

test("every screen fits a phone, and says what to do while it is empty", async ({ desk, page }) => {
  const site = await Site.start(desk, [await Host.withCards(desk, "attic")]);
  await page.setViewportSize({ width: 360, height: 740 });
  await page.goto(site.url);
  const screens = {
    Overview: "This host has no work",
    Tasks: "No host has a task",
    History: "No task has ended yet",
    Projects: "No project is attached",
    Batches: "stoker submit",
    Transfers: "No file is on its way",
    Log: /1–\d+ of \d+/,
  };
  for (const [name, text] of Object.entries(screens)) {
    await page.getByRole("navigation").getByRole("link", { name }).click();
    await expect(page.getByRole("main")).toContainText(text);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBeLessThanOrEqual(360);
  }
});

test("the look follows the system until the user chooses", async ({ desk, page }) => {
  const site = await Site.start(desk, [new Host(desk, "attic")]);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.goto(site.url);
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await expect(page.getByRole("main")).toContainText("It has not answered since");
  await button(page, "Light look").click();
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
});

test("another site's page can neither read it nor steer", async ({ desk, page }) => {
  const host = await Host.withCards(desk, "attic");
  const site = await Site.start(desk, [host]);
  await openLoggedIn(page, site);
  await page.goto((await Project.start(desk)).url);
  const read = await page.evaluate(async (api) => {
    const body = new URLSearchParams({ host: "attic", verb: "pause", name: "host" });
    await fetch(`${api}stoker_control`, {
      method: "POST",
      mode: "no-cors",
      credentials: "include",
      body,
    }).catch(String);
    return fetch(`${api}hosts`).then(
      (answer) => answer.text(),
      () => "refused",
    );
  }, `${site.url}api/`);
  expect(read).toBe("refused");
  expect(JSON.parse(await host.stoker("status", "--json")).computing.mode).toBe("auto");
});
