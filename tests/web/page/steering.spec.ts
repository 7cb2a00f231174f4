// Orders, each after its cost.
import { button, expect, openLoggedIn, order, row, test } from "../support/fixtures";
import { Host } from "../support/host";
import { Site } from "../support/site";

test("a task is suspended with the keyboard alone, after a login", async ({ desk, page }) => {
  const host = await Host.withCards(desk, "attic");
  await host.submit("frames", ["first", "second"]);
  const site = await Site.start(desk, [host]);
  await page.goto(`${site.url}#/tasks`);
  await expect(row(page, "first")).toContainText("Running");
  const tabTo = async (name: string | RegExp) => {
    const target = button(page, name).last();
    for (
      let press = 0;
      press < 30 && !(await target.evaluate((one) => one === document.activeElement));
      ++press
    )
      await page.keyboard.press("Tab");
    await expect(target).toBeFocused();
  };
  await page.keyboard.press("/");
  await page.keyboard.type("first");
  await expect(page.locator("tbody tr")).toHaveCount(1);
  await tabTo("Suspend first");
  await page.keyboard.press("Enter");

  const dialog = page.getByRole("dialog");
  await expect(dialog.getByLabel("password")).toBeFocused();
  await page.keyboard.type("a guess\n");
  await expect(dialog).toContainText("That is not the password.");
  await page.keyboard.press("Control+A");
  await page.keyboard.type(`${site.password}\n`);
  await expect(dialog).toContainText(/1 running task stops now.*first#1 loses/);
  expect((await host.states()).first).toBe("running");
  await tabTo(/^Suspend$/);
  await page.keyboard.press("Enter");
  await expect(row(page, "first")).toContainText("Suspended");
  await expect(button(page, "Resume first")).toBeFocused();
  await expect.poll(() => host.states()).toEqual({ first: "paused", second: "running" });

  await page.keyboard.press("Shift+Tab");
  await page.keyboard.press("Enter");
  await expect(dialog).toContainText(/suspended/i);
  await page.keyboard.press("Escape");
  await expect(dialog).toBeHidden();

  await page.goto(`${site.url}#/tasks?search=running`);
  await expect(page.locator("tbody tr")).toHaveText([/second/]);
  await page.getByRole("searchbox").fill("suspended");
  await expect(page.locator("tbody tr")).toHaveText([/first/]);
});

test("a host, a card, a task and a batch are steered", async ({ desk, page }) => {
  const host = await Host.withCards(desk, "attic");
  await host.submit("frames", ["first", "second", "third"]);
  await openLoggedIn(page, await Site.start(desk, [host]));
  const card = page.getByRole("article").first();
  await expect(card).toContainText("Running");

  await order(page, "Drain all computing", /No work is lost.*next checkpoint/);
  await expect(page.getByRole("list", { name: "Trouble" })).toContainText("Computing is suspended on attic");
  await order(page, "Resume all computing", "It costs nothing");
  await expect(card).toContainText("Running");

  await button(card, "Suspend the").click();
  await page.getByLabel("How long").selectOption("For 1 h");
  await button(page, /^Suspend$/).click();
  await expect(card).toContainText(/Suspended.*until/);
  await order(page, "Resume the", "It costs nothing");
  await expect(card).toContainText("Running");

  await page.getByRole("link", { name: "Tasks", exact: true }).click();
  await order(page, "Abort third", /1 task ends for good.*Retry, on its batch/);
  await expect(row(page, "third")).toHaveCount(0);

  await page.getByRole("link", { name: "Batches", exact: true }).click();
  await order(page, "Suspend the batch frames", "None starts until you resume");
  await expect(row(page, "frames")).toContainText("Suspended");
  await order(page, "Abort the batch frames", "2 unfinished tasks end");
  await expect(row(page, "frames")).toContainText("Aborted");
  await expect.poll(() => host.states()).toEqual({});
  host.finish("all");
  await order(page, "Retry the batch frames", "3 tasks run again");
  await expect(row(page, "frames")).toContainText("3 of 3");
});
