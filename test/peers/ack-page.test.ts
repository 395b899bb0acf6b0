/** The acknowledge page in a real Chromium, at a phone's size. */
import { createServer } from "node:http";
import { expect, it } from "vitest";
import { listen } from "../../lib/local/server.js";
import { stackWithPage } from "../support/ack-page.js";
import { cause } from "../support/alerts.js";
import { browsers, LEAST_CONTRAST, OVERFLOW, PHONE } from "../support/browser.js";
import { started } from "../support/channel.js";

const open = browsers();

it("acknowledges with one tap, remembers the name, and does not act again on a reload", async () => {
  const stack = await stackWithPage();
  const { page, noise } = await open(await stack.fail(0, "Writer"), PHONE);

  await page.getByLabel("Your name").fill("Zoë 王");
  await page.getByRole("button", { name: "Acknowledge" }).tap();
  await page.getByRole("status").getByText("Acknowledged by Zoë 王").waitFor();
  await page.goto(await stack.fail(5, "Reader"));
  await page.getByRole("button", { name: "Silence 4 hours" }).tap();
  await page.getByRole("status").getByText("Silenced by Zoë 王 until 2026-12-01 16:05 UTC").waitFor();
  stack.moveTo(30);
  await page.reload();
  await stack.runtime.deliver();

  expect(stack.texts().filter((text) => text.includes("Zoë 王"))).toEqual([
    expect.stringContaining("Writer: acknowledged by"),
    expect.stringContaining("Reader: silenced for 4 h by"),
  ]);
  expect(noise).toEqual([]);
});

it("has its buttons on the first screen, large enough and readable, in light and dark", async () => {
  const stack = await stackWithPage();
  const link = await stack.fail(0, "AIStructuredResponseGeneratorBlock");

  for (const colorScheme of ["light", "dark"]) {
    const { page } = await open(link, { ...PHONE, viewport: { width: 320, height: 568 }, colorScheme });
    const boxes = await Promise.all((await page.getByRole("button").all()).map((button) => button.boundingBox()));

    expect(boxes).toHaveLength(4);
    expect(boxes.filter(({ y, width, height }) => y + height > 568 || Math.min(width, height) < 44)).toEqual([]);
    expect(await page.evaluate(OVERFLOW)).toBe(0);
    expect(await page.evaluate(LEAST_CONTRAST)).toBeGreaterThanOrEqual(4.5);
  }
});

it("shows markup in a name or a cause as text, and lets no script run", async () => {
  const stack = await stackWithPage();
  const markup = `"><img src=x onerror=alert(1)></title><b>`;
  const links = [{ label: "Runbook", url: "javascript:alert(1)" }];
  const link = await stack.fail(0, `${markup}${"W".repeat(120)}`, {
    causes: [cause(`<script>${"m".repeat(200)}`)],
    links,
  });
  const { page, noise } = await open(link, PHONE);

  await page.getByLabel("Your name").fill(markup);
  await page.getByLabel("Your name").press("Enter");

  expect(await page.getByRole("status").innerText()).toContain(`Acknowledged by ${markup}`);
  expect(await page.getByLabel("Your name").inputValue()).toBe(markup);
  expect(await page.locator("h1").innerText()).toContain(markup);
  expect(await page.locator("script, img, a").count()).toBe(0);
  expect(await page.evaluate(OVERFLOW)).toBe(0);
  expect(noise).toEqual([]);
  await expect(page.addScriptTag({ content: "document.title = 'x'" })).rejects.toThrow(/Content Security Policy/);
});

it("does not pass its address on to the runbook", async () => {
  const referrers = [];
  const wiki = await started(
    listen(createServer((request, response) => response.end(`${referrers.push(request.headers.referer)}`))),
  );
  const stack = await stackWithPage();
  const { page } = await open(
    await stack.fail(0, "Writer", { links: [{ label: "Runbook", url: wiki.endpoint }] }),
    PHONE,
  );

  await page.getByRole("link", { name: "Runbook" }).tap();
  await page.waitForURL(wiki.endpoint);

  expect(referrers.slice(0, 1)).toEqual([undefined]);
});
