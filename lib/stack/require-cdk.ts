/** The CDK is an optional peer dependency. Imported before it, this says what to install when it is missing. */
import { createRequire } from "node:module";

const { resolve } = createRequire(import.meta.url);

for (const name of ["aws-cdk-lib", "constructs"]) {
  try {
    resolve(name);
  } catch (cause) {
    throw new Error(
      `Blockwatch's constructs need the AWS CDK, and ${name} is not installed. Run: npm install aws-cdk-lib constructs\n` +
        'To report failures from an application, import "blockwatch/client", which does not need the CDK.',
      { cause },
    );
  }
}
