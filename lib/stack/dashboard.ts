import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Duration } from "aws-cdk-lib";
import {
  AlarmStatusWidget,
  Dashboard,
  GraphWidget,
  type IMetric,
  LogQueryWidget,
  MathExpression,
  TextWidget,
} from "aws-cdk-lib/aws-cloudwatch";
import type { Construct } from "constructs";
import type { MetricName } from "../runtime/host.js";
import { dashboardName } from "./alarms.js";
import { packageRoot } from "./assets.js";
import { BundledFunction } from "./bundled-function.js";
import type { Deployment } from "./deployment.js";
import { ownMetric } from "./metrics.js";

const FULL_WIDTH = 24;

/** Blockwatch's health, the platform's figures and the runbook. Create it last: it lists the other constructs. */
export function createDashboard(scope: Construct, { service, alarms }: Deployment): Dashboard {
  const functions = scope.node.findAll().filter((child) => child instanceof BundledFunction);
  const sum = (name: MetricName, label: string): IMetric => ownMetric(service, name, { label });
  const most = (name: MetricName, label: string): IMetric => ownMetric(service, name, { label, statistic: "Maximum" });
  const graph = (title: string, left: IMetric[], right: IMetric[] = []): GraphWidget =>
    new GraphWidget({ title, left, right, width: FULL_WIDTH / 3, leftYAxis: { min: 0 }, rightYAxis: { min: 0 } });

  const failureRate = new MathExpression({
    label: "% failed",
    expression: "100 * failures / executions",
    usingMetrics: {
      failures: ownMetric(service, "RecentFailures"),
      executions: ownMetric(service, "RecentExecutions"),
    },
  });

  return new Dashboard(scope, "Dashboard", {
    dashboardName: dashboardName(scope, service),
    defaultInterval: Duration.days(1),
    widgets: [
      [new AlarmStatusWidget({ title: "Blockwatch itself", alarms: alarms.all, width: FULL_WIDTH })],
      [
        graph("Open episodes", [most("OpenEpisodes", "Open")]),
        graph(
          "Recent executions",
          [most("RecentExecutions", "Executions"), most("RecentFailures", "Failed")],
          [failureRate],
        ),
        graph("Reported events", [sum("EventsIngested", "Accepted"), sum("EventsRejected", "Rejected")]),
      ],
      [
        graph("Delivery", [sum("AlertsDelivered", "Alerts delivered"), sum("DeliveryFailures", "Failed attempts")]),
        graph("Oldest undelivered alert", [most("OldestUndeliveredSeconds", "Age")]),
        graph(
          "Checks",
          [sum("Heartbeat", "Ticks"), sum("CheckFailed", "Failed")],
          [most("CheckMilliseconds", "Slowest")],
        ),
      ],
      [
        new LogQueryWidget({
          title: "Warnings and errors",
          logGroupNames: functions.map(({ logGroup }) => logGroup.logGroupName),
          queryLines: [
            "fields @timestamp, level, coalesce(message, @message) as what, @log",
            'filter level in ["WARN", "ERROR"] or @message like /Invoke Error|Status: (timeout|error)/',
            "sort @timestamp desc",
            "limit 50",
          ],
          width: FULL_WIDTH,
        }),
      ],
      [
        new TextWidget({
          markdown: readFileSync(join(packageRoot(), "docs", "runbook.md"), "utf8"),
          width: FULL_WIDTH,
          height: 24,
        }),
      ],
    ],
  });
}
