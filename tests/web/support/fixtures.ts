// Playwright's `test`, with a desk for each test, and a page that may raise no error and load nothing from outside.
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { Desk } from "./desk";
import type { Site } from "./site";

export { expect };

export const test = base.extend<{ desk: Desk }>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern.
  desk: async ({}, provide) => {
    const desk = new Desk();
    await provide(desk);
    await desk.clear();
  },
  page: async ({ page }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
    page.on(
      "console",
      (message) => message.text().includes("Content Security Policy") && faults.push(message.text()),
    );
    page.on(
      "request",
      (request) => request.url().startsWith("http://127.0.0.1:") || faults.push(request.url()),
    );
    await provide(page);
    expect(faults).toEqual([]);
  },
});

export async function openLoggedIn(page: Page, site: Site, screen = "") {
  await page.goto(`${site.url}#login=${site.password}`);
  await expect(page.getByRole("button", { name: "Log out" })).toBeVisible();
  await page.goto(`${site.url}#/${screen}`);
}

export const row = (page: Page, text: string | RegExp): Locator =>
  page.locator("tbody tr").filter({ hasText: text });
export const button = (within: Page | Locator, name: string | RegExp): Locator =>
  within.getByRole("button", { name });

/** Opens an order's dialog, checks what it says of the cost, and agrees. */
export async function order(page: Page, name: string | RegExp, cost: string | RegExp) {
  await button(page, name).first().click();
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText(cost);
  await dialog.locator("[type=submit]").click();
  await expect(dialog).toBeHidden();
}
