import { Duration, Stack } from "aws-cdk-lib";
import { Alarm, type AlarmProps, ComparisonOperator, TreatMissingData } from "aws-cdk-lib/aws-cloudwatch";
import { SnsAction } from "aws-cdk-lib/aws-cloudwatch-actions";
import { PolicyStatement, ServicePrincipal } from "aws-cdk-lib/aws-iam";
import type { IFunction } from "aws-cdk-lib/aws-lambda";
import { type ITopic, Topic } from "aws-cdk-lib/aws-sns";
import { EmailSubscription } from "aws-cdk-lib/aws-sns-subscriptions";
import { Construct } from "constructs";
import type { Config } from "../config/config.js";
import { formatDuration, MINUTE, SECOND } from "../text/duration.js";
import { ownMetric } from "./metrics.js";

export interface AlarmSpec extends Omit<AlarmProps, "alarmDescription" | "evaluationPeriods"> {
  /** What is wrong, as the first sentence that the person on call reads. */
  meaning: string;
  /** The anchor of its entry in docs/runbook.md. */
  runbook: string;
  evaluationPeriods?: number;
}

/** Alarms for when Blockwatch itself is broken. They depend only on CloudWatch and SNS. */
export class Alarms extends Construct {
  readonly topic: ITopic;
  readonly all: Alarm[] = [];
  private readonly config: Config;
  private readonly service: string;
  /** Long enough for three ticks, and for a resuming Aurora. */
  private readonly window: number;

  constructor(scope: Construct, id: string, { config, service }: { config: Config; service: string }) {
    super(scope, id);
    this.config = config;
    this.service = service;
    const { every } = config.schedule;
    const { alarmTopicArn, alarmEmails = [], undeliveredAfter } = config.deploy;
    this.window = Math.max(3, Math.ceil((5 * MINUTE) / every)) * every;

    this.topic = alarmTopicArn ? Topic.fromTopicArn(this, "OwnTopic", alarmTopicArn) : this.createTopic();
    for (const address of new Set(alarmEmails)) this.topic.addSubscription(new EmailSubscription(address));

    this.add(this, "HeartbeatMissing", {
      meaning: `The monitor has finished no scheduled check for ${formatDuration(this.window)}, so failures are not detected.`,
      runbook: "heartbeat-missing",
      metric: ownMetric(service, "Heartbeat", { period: Duration.millis(every) }),
      comparisonOperator: ComparisonOperator.LESS_THAN_THRESHOLD,
      threshold: 1,
      evaluationPeriods: this.window / every,
      treatMissingData: TreatMissingData.BREACHING,
    });
    this.add(this, "AlertsUndelivered", {
      meaning: `An alert has waited more than ${formatDuration(undeliveredAfter)} for one of the channels.`,
      runbook: "alerts-undelivered",
      metric: ownMetric(service, "OldestUndeliveredSeconds", {
        statistic: "Maximum",
        period: Duration.millis(Math.max(every, 5 * MINUTE)),
      }),
      threshold: undeliveredAfter / SECOND,
      // The monitor sends this metric. If the monitor stops, the alert is still pending.
      treatMissingData: TreatMissingData.IGNORE,
    });
  }

  /** By default the alarm fires as soon as the metric reaches the threshold, and missing data counts as healthy. */
  add(scope: Construct, id: string, { meaning, runbook, ...props }: AlarmSpec): void {
    const alarm = new Alarm(scope, id, {
      alarmDescription: `${this.config.name}: ${meaning}\nRunbook: ${this.runbookLink(runbook)}`,
      evaluationPeriods: 1,
      treatMissingData: TreatMissingData.NOT_BREACHING,
      ...props,
    });
    alarm.addAlarmAction(new SnsAction(this.topic));
    alarm.addOkAction(new SnsAction(this.topic));
    this.all.push(alarm);
  }

  /** A function that `ticks` runs again at the next tick, so its alarm waits for a second failure. */
  onErrors(scope: Construct, lambda: IFunction, { purpose, ticks }: { purpose: string; ticks: boolean }): void {
    this.add(scope, "Errors", {
      meaning: `The function of ${purpose} ${ticks ? "keeps failing" : "failed"}.`,
      runbook: "function-errors",
      metric: lambda.metricErrors({ period: Duration.millis(ticks ? this.window : 5 * MINUTE) }),
      threshold: ticks ? 2 : 1,
    });
  }

  private runbookLink(anchor: string): string {
    const { runbookUrl, dashboard } = this.config.deploy;
    if (runbookUrl) return `${runbookUrl}#${anchor}`;
    const { region } = Stack.of(this);
    const page = `https://console.aws.amazon.com/cloudwatch/home?region=${region}#dashboards/dashboard/${dashboardName(this, this.service)}`;
    return `docs/runbook.md#${anchor}${dashboard ? `, shown at the foot of ${page}` : ""}`;
  }

  private createTopic(): Topic {
    const topic = new Topic(this, "Topic", { displayName: `${this.config.name} alarms`, enforceSSL: true });
    // Enforcing TLS replaces the default policy, which is what would have let CloudWatch publish.
    topic.addToResourcePolicy(
      new PolicyStatement({
        principals: [new ServicePrincipal("cloudwatch.amazonaws.com")],
        actions: ["sns:Publish"],
        resources: [topic.topicArn],
        conditions: { StringEquals: { "aws:SourceAccount": Stack.of(this).account } },
      }),
    );
    return topic;
  }
}

/** Dashboards' names are shared by all regions of an account. */
export function dashboardName(scope: Construct, service: string): string {
  return `${service}-${Stack.of(scope).region}`;
}
