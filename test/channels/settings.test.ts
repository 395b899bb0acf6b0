import { readFileSync } from "node:fs";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { channelSchema, pages, secretsOf } from "../../lib/channels/settings.js";
import { parseConfig } from "../../lib/config/config.js";

const TYPES = channelSchema.options.map(({ shape }) => shape.type.value);
const url = { secret: "hook" };
const mail = { type: "email", from: "a@example.com", to: "b@example.com" };

test.each([
  [{ type: "discord", url: "https://example.com/hook" }, /ops\.url: .*never the secret itself/],
  [{ type: "discord", url, mention: { users: [8e16] } }, /ops\.mention\.users\[0\]: .*in quotes/],
  [{ type: "discord", url, tags: "1" }, /ops\.tags: .*forum: true/],
  [{ type: "discord", url, route: { rules: "slwo" } }, /ops\.route\.rules/],
  [{ type: "teams", url, mention: { users: "Sam" } }, /ops\.mention\.users\[0\]: .*sign-in name/],
  [{ type: "telegram", token: url, chat: "Ops room" }, /ops\.chat: expected a chat id/],
  [{ type: "slack", url, mention: { groups: "x> <!everyone" } }, /ops\.mention\.groups/],
  [{ type: "pagerduty", routingKey: url, endpoint: "http://example.com" }, /plain http only to loopback/],
  [{ type: "pagerduty", routingKey: url, endpoint: "http://127.0.0.1.example.com" }, /plain http only to loopback/],
  [{ ...mail, to: "b@example.com\r\nBcc: c@example.com" }, /ops\.to\[0\]: expected one address/],
  [{ ...mail, to: "B <b@example.com>, C <c@example.com>" }, /expected one address/],
  [{ ...mail, smtp: { host: "example.com", tls: "none" } }, /ops\.smtp\.tls: .*loopback/],
  [{ ...mail, smtp: { host: "example.com", user: "me" } }, /both user and password/],
  [{ ...mail, smtp: { host: "example.com" }, ses: {} }, /either smtp or ses/],
])("%j is refused with its key", (ops, problem) => {
  expect(() => parseConfig({ channels: { ops } })).toThrow(problem);
});

test("every secret of a channel is found, and a label is not taken for one", () => {
  const secrets = (written) => secretsOf(channelSchema.parse(written));
  const password = { parameter: "/smtp" };

  expect(secrets({ type: "webhook", url, secret: password, labels: { env: "prod" } })).toEqual([url, password]);
  expect(secrets({ ...mail, smtp: { host: "example.com", user: url, password } })).toEqual([url, password]);
  expect(secrets(mail)).toEqual([]);
});

test("the docs have a valid recipe for every type, of which only PagerDuty pages", () => {
  const recipes = [...readFileSync("docs/channels.md", "utf8").matchAll(/```yaml\n([^`]*)```/g)];

  const channels = recipes.flatMap(([, yaml]) => Object.values(parseConfig(parse(yaml)).channels));

  expect(new Set(channels.map(({ type }) => type))).toEqual(new Set(TYPES));
  expect(new Set(channels.filter(pages).map(({ type }) => type))).toEqual(new Set(["pagerduty"]));
});

test.each(TYPES.filter((type) => type !== "desktop"))(
  "the %s notifier carries no other channel's code",
  async (type) => {
    const entryPoints = [`functions/notify-${type}.ts`];
    const { metafile } = await build({
      entryPoints,
      bundle: true,
      packages: "external",
      platform: "node",
      write: false,
      metafile: true,
    });

    const folders = Object.keys(metafile.inputs).map((path) => /^lib\/channels\/(\w+)\//.exec(path)?.[1]);
    expect(new Set(folders.filter((folder) => TYPES.includes(folder)))).toEqual(new Set([type]));
  },
);
