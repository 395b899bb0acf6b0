import { telegram } from "../lib/channels/telegram/index.js";
import { notifierHandler } from "../lib/delivery/notifier.js";
import { lambdaHost } from "../lib/runtime/lambda-host.js";

export const handler = notifierHandler(telegram, lambdaHost());
