import { CloudFormationClient, DescribeStacksCommand } from "@aws-sdk/client-cloudformation";
import { InvokeCommand, LambdaClient } from "@aws-sdk/client-lambda";
import * as z from "zod";
import { UsageError } from "../input/problems.js";
import { withTimeout } from "../runtime/host.js";
import { MINUTE, SECOND } from "../text/duration.js";
import { findOutput, parseStackAddress } from "./stack-address.js";

export interface DeployedStack {
  /** Invokes the function that an output names, such as "MonitorFunctionName". */
  invoke(output: string, event: unknown): Promise<unknown>;
  /** The value of one of the construct's outputs, such as "IngestQueueUrl". */
  output(name: string): string;
}

const thrownSchema = z.object({ errorType: z.string().optional(), errorMessage: z.string() });

/** Finds `STACK`, or one of its constructs as `STACK/ID`, with the caller's own AWS credentials and region. */
export async function deployedStack(option: string): Promise<DeployedStack> {
  const address = parseStackAddress(option);
  const { Stacks } = await new CloudFormationClient(withTimeout(30 * SECOND))
    .send(new DescribeStacksCommand({ StackName: address.stack }))
    .catch((cause: unknown) => {
      throw new Error(`Cannot find the stack ${address.stack}; check the name, AWS_PROFILE and AWS_REGION`, { cause });
    });
  const output = (wanted: string): string => findOutput(address, Stacks?.[0]?.Outputs ?? [], wanted);

  return {
    output,
    async invoke(functionOutput, event) {
      // One attempt: the SDK's retry after a lost answer would do the action twice.
      const lambda = new LambdaClient({ ...withTimeout(6 * MINUTE), maxAttempts: 1 });
      const { FunctionError, Payload } = await lambda.send(
        new InvokeCommand({ FunctionName: output(functionOutput), Payload: JSON.stringify(event) }),
      );
      const answer: unknown = JSON.parse(Payload?.transformToString() || "null");
      if (!FunctionError) return answer;
      const { errorType, errorMessage } = thrownSchema.parse(answer);
      throw errorType === "UsageError" ? new UsageError(errorMessage) : new Error(errorMessage);
    },
  };
}
