import { teams } from "../lib/channels/teams/index.js";
import { notifierHandler } from "../lib/delivery/notifier.js";
import { lambdaHost } from "../lib/runtime/lambda-host.js";

export const handler = notifierHandler(teams, lambdaHost());
