import { expect, test } from "vitest";
import { alert, cause } from "../support/alerts.js";
import { connected } from "../support/every-channel.js";

const HOSTILE = "@everyone <@7> <!channel> [go](https://a.test) <a href=x>b</a> **c** ``` \u202e\r\nBcc: x@y.test";

function hostile(text = HOSTILE) {
  const evidence = { summary: text, causes: [cause(text)], facts: [{ label: text, value: text }], code: text };
  return [alert(text, "opened", { evidence })];
}

test.each(["discord", "slack", "teams", "telegram", "dingtalk", "ntfy", "pagerduty", "sentry", "ses"])(
  "outside text reaches %s with no URL, broadcast or change of direction",
  async (service) => {
    const { tell, server } = await connected(service);

    await tell(hostile());

    expect(server.calls[0].body).toContain("Bcc");
    expect(server.calls[0].body).not.toMatch(/https:\/\/|@everyone|\u202e/);
  },
);

test("Discord shows markup as text, and pings nobody whom the text names", async () => {
  const { tell, server } = await connected("discord", { settings: { mention: { users: "7", kinds: "chain" } } });

  await tell(hostile());

  const [{ payload, pinged, text }] = server.messages;
  const [prose, code, ...rest] = payload.embeds[0].description.split("```");
  expect(prose.replace(/\\./g, "").replace(/^\*\*([^*]*):\*\*/gm, "$1")).not.toMatch(/[*`<>[\]]/);
  expect([code.includes("**c**"), rest]).toEqual([true, [""]]);
  expect(text).toContain("<a href=x>b</a> **c** ```");
  expect(pinged).toEqual([]);
});

test.each(["# big", "- item", "1. item", "> quote", "-# small", "_it_", "||spoiler||"])(
  "Discord does not read %s at the start of a line as markup",
  async (value) => {
    const { render } = await connected("discord");

    const [{ payload }] = render([alert("A", "opened", { evidence: { causes: [], facts: [{ label: "", value }] } })]);

    expect(payload.embeds[0].description).toMatch(/^1?\\/);
  },
);

test("Slack gets outside text only as plain text, with no angle bracket", async () => {
  const { tell, server } = await connected("slack");

  await tell(hostile());

  expect(server.calls[0].body).not.toMatch(/[<>]|"type":"mrkdwn"/);
  expect(server.received[0].mrkdwn).toBe(false);
});

test("Teams gets outside text only in runs, which have no Markdown, and with no function or mention", async () => {
  const { tell, server } = await connected("teams");

  await tell(hostile(`${HOSTILE} {{DATE(2017-02-14T06:08:39Z)}} <at>boss</at>`));

  expect(JSON.stringify(server.received[0].body)).toContain("**c**");
  expect(server.calls[0].body).not.toMatch(/"TextBlock"|\{\{|<\/?at>/);
});

test("Telegram shows tags as text, and pings or runs nothing that the text names", async () => {
  const { tell, server } = await connected("telegram");
  const text = "<a href=x>b</a> &lt; @boss /stop in /app/bot.py";

  await tell([alert(text, "opened", { evidence: { causes: [cause(text)], facts: [{ label: text, value: text }] } })]);

  expect(server.received).toMatchObject([{ entities: [{ tag: "b" }], tappable: [] }]);
  expect(server.received[0].text.replaceAll("\u200b", "")).toContain(text);
  expect(server.received[0].text).toContain("/app/bot.py");
});

test("mail gains no header, recipient or tag", async () => {
  const { tell, server } = await connected("smtp");

  await tell(hostile());
  await tell(hostile("=?utf-8?q?=0D=0ABcc=3A?="));

  const [mail, encoded] = server.messages;
  expect(mail.to).toEqual(["ops@example.com"]);
  expect(mail.headers.map(({ key }) => key)).not.toContain("bcc");
  expect(mail.html).not.toMatch(/<a |https:\/\//);
  expect(mail.html).toContain("&lt;a href=x&gt;");
  expect(encoded.subject).not.toMatch(/[\r\n]/);
});

test.each(["discord", "slack", "teams", "telegram", "dingtalk", "ntfy", "ses"])(
  "%s leaves ordinary names searchable",
  async (service) => {
    const { tell, server } = await connected(service);

    await tell([alert("Block7"), alert("send_email_v2"), alert("AITextGeneratorBlock")]);

    for (const name of ["Block7", "send_email_v2", "AITextGeneratorBlock"])
      expect(server.calls[0].body).toContain(name);
  },
);
