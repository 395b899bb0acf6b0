import { App, Stack } from "aws-cdk-lib";
import { Template } from "aws-cdk-lib/assertions";
import { Construct } from "constructs";
import { describe, expect, it } from "vitest";
import { findOutput, parseStackAddress } from "../../lib/cli/stack-address.js";
import { Blockwatch } from "../../lib/index.js";
import { UsageError } from "../../lib/input/problems.js";

describe("--stack, with several constructs in the stack", () => {
  const stack = new Stack(new App(), "Monitoring");
  const ingest = { endpoint: { secret: { secret: "signing" } } };
  const orders = new Blockwatch(stack, "Orders");
  const nested = new Blockwatch(new Construct(stack, "eu-west"), "Orders", { ingest });
  const outputs = Object.entries(Template.fromStack(stack).findOutputs("*")).map(([OutputKey, { Value }]) => ({
    OutputKey,
    OutputValue: JSON.stringify(Value),
  }));
  const find = (option, name = "MonitorFunctionName") => findOutput(parseStackAddress(option), outputs, name);
  const deployed = (token) => JSON.stringify(stack.resolve(token));

  it.each([
    ["Monitoring/Orders", orders],
    ["Monitoring/eu-west/Orders", nested],
    ["Monitoring/euwestOrders", nested],
    ["arn:aws:cloudformation:us-east-1:111122223333:stack/Monitoring/1a2b/Orders", orders],
  ])("chooses one by %s", (option, watch) => {
    expect(find(option)).toBe(deployed(watch.monitor.functionName));
    expect(find(option, "IngestQueueUrl")).toBe(deployed(watch.ingestQueue.queueUrl));
  });

  it.each(["Monitoring", "Monitoring/Billing"])("lists the choices for %s", (option) => {
    expect(() => find(option)).toThrow(UsageError);
    expect(() => find(option)).toThrow("--stack Monitoring/Orders or --stack Monitoring/euwestOrders.");
  });

  it("needs no choice for a part that only one has, and never takes another's", () => {
    expect(find("Monitoring", "IngestEndpointUrl")).toBe(deployed(nested.ingestEndpointUrl));
    expect(() => find("Monitoring/Orders", "IngestEndpointUrl")).toThrow("has no output IngestEndpointUrl");
  });
});

it("keeps a stack's ARN whole", () => {
  const stack = "arn:aws:cloudformation:us-east-1:111122223333:stack/Monitoring/1a2b";

  expect(parseStackAddress(stack)).toEqual({ stack, construct: undefined });
});
