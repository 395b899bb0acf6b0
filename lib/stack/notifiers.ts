import { Duration, Stack } from "aws-cdk-lib";
import { SqsEventSource } from "aws-cdk-lib/aws-lambda-event-sources";
import { Queue, QueueEncryption } from "aws-cdk-lib/aws-sqs";
import { Construct } from "constructs";
import { type EmailSettings, parseMailbox } from "../channels/email/settings.js";
import { EVENT_SOURCE } from "../channels/eventbridge/settings.js";
import type { ChannelSettings } from "../channels/settings.js";
import { notifierSecrets, notifierShare } from "../config/shares.js";
import type { AckLinkSettings } from "../delivery/ack-link.js";
import { BundledFunction } from "./bundled-function.js";
import type { Deployment } from "./deployment.js";
import { acknowledge } from "./nag.js";

/** A wake queue and a notifier for each channel. */
export class Notifiers extends Construct {
  private readonly queues: Queue[] = [];
  private readonly deployment: Deployment;

  constructor(scope: Construct, id: string, deployment: Deployment, ackLinks?: AckLinkSettings) {
    super(scope, id);
    this.deployment = deployment;
    for (const [name, channel] of Object.entries(deployment.config.channels)) {
      // The CDK leaves the ids "Default" and "Resource" out of logical ids, and both are valid channel names.
      this.addChannel(new Construct(this, `To-${name}`), name, channel, ackLinks);
    }
  }

  /** Gives a function what `queueWaker` needs. */
  allowWake(waker: BundledFunction): void {
    const { region, urlSuffix, account } = Stack.of(this);
    const prefix = `https://sqs.${region}.${urlSuffix}/${account}/${this.deployment.service}-`;
    waker.lambda.addEnvironment("WAKE_QUEUE_PREFIX", prefix);
    const arns = this.queues.map((queue) => queue.queueArn);
    if (arns.length > 0) waker.allow(["sqs:SendMessage"], arns);
  }

  private addChannel(scope: Construct, name: string, channel: ChannelSettings, ackLinks?: AckLinkSettings): void {
    const { deployment } = this;
    const queue = new Queue(scope, "Queue", {
      queueName: `${deployment.service}-${name}.fifo`,
      fifo: true,
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
      // Not the usual six timeouts: after a crash, the channel is silent for as long as this lasts.
      visibilityTimeout: Duration.seconds(90),
      retentionPeriod: Duration.hours(1),
    });
    acknowledge(
      queue,
      "SQS3",
      "A message only says 'wake up'. Pending alerts are in the table, and each tick sends anew.",
    );
    this.queues.push(queue);

    const notifier = new BundledFunction(scope, "Notifier", {
      deployment,
      bundle: `notify-${channel.type}`,
      settings: notifierShare(deployment.config, name, ackLinks),
      purpose: `the ${channel.type} channel "${name}"`,
      ticks: true,
      timeout: Duration.seconds(60),
    });
    notifier.lambda.addEventSource(new SqsEventSource(queue, { batchSize: 10 }));
    notifier.allowTable(["Query"], ["episodes", `channel#${name}`]);
    notifier.allowTable(["BatchWriteItem", "DeleteItem"], [`channel#${name}`]);
    notifier.allowSecrets(notifierSecrets(channel, ackLinks));
    if (channel.type === "email" && !channel.smtp) allowSes(notifier, channel);
    if (channel.type === "eventbridge") allowBus(notifier, channel.bus);
  }
}

function allowSes(notifier: BundledFunction, { from, ses }: EmailSettings): void {
  const arn = (resource: string, resourceName: string): string =>
    Stack.of(notifier).formatArn({ service: "ses", region: ses?.region, resource, resourceName });
  notifier.allow(["ses:SendEmail"], [arn("identity", "*"), arn("configuration-set", ses?.configurationSet ?? "*")], {
    StringEquals: { "ses:FromAddress": parseMailbox(from).address },
  });
  acknowledge(
    notifier,
    "IAM5",
    "SES also checks the identity's default configuration set and, in its sandbox, each recipient's identity. The condition fixes the sender.",
  );
}

function allowBus(notifier: BundledFunction, bus: string): void {
  const stack = Stack.of(notifier);
  // A bus's `Ref` is its name, and its ARN is an attribute.
  const isArn = bus.startsWith("arn:") || /Arn/.test(bus.startsWith("${") ? JSON.stringify(stack.resolve(bus)) : "");
  const arn = isArn ? bus : stack.formatArn({ service: "events", resource: "event-bus", resourceName: bus });
  notifier.allow(["events:PutEvents"], [arn], { StringEquals: { "events:source": EVENT_SOURCE } });
}
