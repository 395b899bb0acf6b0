import { Stack, Validations } from "aws-cdk-lib";
import { AwsSolutionsChecks } from "cdk-nag";
import { Blockwatch } from "../lib/index.js";
import { missingRecipients, runApp } from "../lib/stack/app.js";

runApp((app, config) => {
  const stack = new Stack(app, config.name, { description: "Blockwatch: failure monitoring" });
  new Blockwatch(stack, "Blockwatch", config.written);
  for (const warning of missingRecipients(config)) console.warn(`Note: ${warning}`);
  Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
});
