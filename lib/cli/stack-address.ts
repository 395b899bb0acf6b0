import type { Output } from "@aws-sdk/client-cloudformation";
import { UsageError } from "../input/problems.js";

/** What `--stack` names: a stack, and perhaps one of several `Blockwatch` constructs in it. */
export interface StackAddress {
  /** A name or an ARN. */
  stack: string;
  /** The construct's id, or its path within the stack. */
  construct: string | undefined;
}

/** A stack's name holds no slash, and its ARN holds two. */
export function parseStackAddress(text: string): StackAddress {
  const parts = text.split("/");
  const stack = parts.splice(0, text.startsWith("arn:") ? 3 : 1).join("/");
  if (!stack) throw new UsageError("--stack takes a stack's name, such as Blockwatch, or NAME/ID.");
  return { stack, construct: parts.join("/") || undefined };
}

/** The value of one of the construct's outputs, such as "IngestQueueUrl". */
export function findOutput({ stack, construct }: StackAddress, outputs: readonly Output[], name: string): string {
  const choices = (ids: Iterable<string>): string => [...ids].map((id) => `--stack ${stack}/${id}`).join(" or ");
  const id = construct?.replace(/[^A-Za-z0-9]/g, "");
  const deployed = valuesOf(outputs, "MonitorFunctionName").map((output) => output.id);
  if (id !== undefined && deployed.length > 0 && !deployed.includes(id)) {
    throw new UsageError(`The stack ${stack} has no Blockwatch with the id ${construct}. Use ${choices(deployed)}.`);
  }

  const matches = valuesOf(outputs, name).filter((output) => id === undefined || output.id === id);
  if (matches.length > 1) {
    const ids = matches.map((output) => output.id);
    throw new UsageError(`The stack ${stack} has more than one Blockwatch. Choose one: ${choices(ids)}.`);
  }
  if (!matches[0]) throw new Error(`The stack ${stack} has no output ${name}. Is that part of Blockwatch deployed?`);
  return matches[0].value;
}

/** The CDK makes an output's key from the letters and digits of the construct's path, the output's name and a hash. */
function valuesOf(outputs: readonly Output[], name: string): { id: string; value: string }[] {
  const key = new RegExp(`^(.*)${name}(?:[0-9A-F]{8})?$`);
  return outputs.flatMap(({ OutputKey = "", OutputValue: value }) => {
    const id = key.exec(OutputKey)?.[1];
    return id !== undefined && value ? [{ id, value }] : [];
  });
}
