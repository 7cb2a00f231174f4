// Sorting, searching and paging across hosts; the history; and a card's own screen.
import { button, expect, openLoggedIn, row, test } from "../support/fixtures";
import { Host } from "../support/host";
import { Site } from "../support/site";

const unit = (number: number) => `unit-${String(number).padStart(3, "0")}`;
const units = (count: number, first = 0, step = 1) =>
  Array.from({ length: count }, (_, at) => unit(first + at * step));

test("two hosts' tasks make one list", async ({ desk, page }) => {
  const hosts = await Promise.all([Host.withCards(desk, "attic"), Host.withCards(desk, "study")]);
  await Promise.all([hosts[0].submit("even", units(60, 0, 2)), hosts[1].submit("odd", units(60, 1, 2))]);
  await page.goto(`${(await Site.start(desk, hosts)).url}#/tasks`);
  const names = page.locator("td.main");
  const shown = (all: string[]) => expect(names).toHaveText(all.map((name) => new RegExp(name)));
  await expect(page.getByText("1–50 of 120")).toBeVisible();
  await expect(page.locator("tbody tr").nth(1)).toContainText("Running");

  await button(page, /^Task$/).click();
  await shown(units(50));
  await button(page, "Next").click();
  await shown(units(50, 50));
  await button(page, "Next").click();
  await shown(units(20, 100));
  await button(page, "Previous").click();
  await expect(page.getByText("51–100 of 120")).toBeVisible();
  await button(page, /^Task$/).click();
  await shown(units(50, 119, -1));

  await page.getByRole("searchbox").fill("UNIT-11");
  await shown(units(10, 119, -1));
  await page.getByLabel("Host").selectOption("attic");
  await page.reload();
  await shown(units(5, 118, -2));
  await button(page, "Why? unit-118").click();
  await expect(page.getByRole("dialog")).toContainText(/unit-000|ahead of it/);
  await button(page, "Close").click();
  await page.getByLabel("Status").selectOption("Uploading");
  await expect(page.getByText("Nothing matches")).toBeVisible();
});

test("a failed task's stderr is kept, and stays text", async ({ desk, page }) => {
  const markup = "<img src=x onerror=alert(1)>";
  const host = await Host.withCards(desk, "attic");
  await host.submitProgram(
    "frames",
    ["good", markup],
    "sh",
    "-c",
    "grep -q good in && exec cp in out; cat in >&2; exit 3",
  );
  await expect.poll(() => host.states()).toEqual({});
  const site = await Site.start(desk, [host]);
  await page.goto(site.url);
  await page.getByRole("listitem").filter({ hasText: "1 task failed on attic" }).getByRole("link").click();
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await button(row(page, "onerror"), "Why?").click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(/It failed after .*status 3/);
  await dialog.getByLabel("password").fill(site.password);
  await button(dialog, "Log in").click();
  await expect(dialog.locator("pre")).toContainText(markup);
  await expect(page.locator("main img")).toHaveCount(0);
  await button(dialog, "Close").click();

  await page.getByLabel("Outcome").selectOption("Done");
  await expect(page.locator("tbody tr")).toHaveText([/good.*Done/]);
  await expect(page.getByRole("img", { name: "Tasks a day" })).toBeVisible();
});

test("a card has its timeline, its gaps and its tuning curve", async ({ desk, page }) => {
  const host = await Host.withCards(
    desk,
    "attic",
    "one-nvidia",
    { STOKER_TUNE: "1", STOKER_MPS: "0" },
    { display_active: true },
  );
  await host.submitProgram("frames", units(30), "sh", "-c", "sleep 0.1; cp in out");
  await openLoggedIn(page, await Site.start(desk, [host]));
  await page.getByRole("article").getByRole("heading").getByRole("link").click();
  await expect(page.getByRole("table", { name: "Trials of" })).toContainText("1 at a time");
  await expect(page.getByRole("region", { name: "Tuning" })).toContainText("with a display");
  await expect(page.getByRole("table", { name: "Gaps" })).toContainText(/no task/i);
  for (const name of ["tasks and idle times", "temperature", "power", "tuning curve"]) {
    const isDrawn = (canvas: HTMLCanvasElement) =>
      canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
    await expect.poll(() => page.getByRole("img", { name }).evaluate(isDrawn), name).toBe(true);
  }
  await page.getByRole("link", { name: "See its ended tasks" }).click();
  await expect(page.getByText("1–30 of 30")).toBeVisible();
});
