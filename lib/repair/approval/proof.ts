/**
 * A voter proves who they are by signing an STS GetCallerIdentity request, which the desk then sends.
 * A function URL would name the caller too, but whoever may invoke the function directly could forge its event.
 */
import { AwsV4Signer } from "aws4fetch";
import * as z from "zod";
import { UsageError } from "../../input/problems.js";
import type { Host } from "../../runtime/host.js";
import { SECOND } from "../../text/duration.js";

const BODY = "Action=GetCallerIdentity&Version=2011-06-15";
const FORM = "application/x-www-form-urlencoded";
/** Signed, so that a proof is good for one decision at one gate, and a signature made for anything else is not. */
const BALLOT_HEADER = "x-blockwatch-ballot";
const AUTHORIZATION = /^AWS4-HMAC-SHA256 Credential=[\w/-]+, SignedHeaders=([a-z;-]+), Signature=[0-9a-f]{64}$/;

export const proofSchema = z.strictObject({
  authorization: z.string().max(1000),
  date: z.string().regex(/^\d{8}T\d{6}Z$/),
  token: z.string().max(8000).optional(),
});
export type Proof = z.output<typeof proofSchema>;

export interface Ballot {
  gate: string;
  commit: string;
  decision: "approve" | "deny";
}

export interface Sts {
  url: string;
  region: string;
}

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

export function stsIn(region: string, env: Host["env"]): Sts {
  const regional = `https://sts.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}/`;
  return { region, url: env.AWS_ENDPOINT_URL_STS ?? env.AWS_ENDPOINT_URL ?? regional };
}

export async function signBallot(ballot: Ballot, credentials: Credentials, sts: Sts): Promise<Proof> {
  const { accessKeyId, secretAccessKey, sessionToken } = credentials;
  const request = { ...sts, service: "sts", method: "POST", body: BODY, headers: headersFor(ballot) };
  const { headers } = await new AwsV4Signer({ ...request, accessKeyId, secretAccessKey, sessionToken }).sign();
  return {
    authorization: headers.get("authorization") ?? "",
    date: headers.get("x-amz-date") ?? "",
    token: sessionToken,
  };
}

/** The voter's ARN, from STS. The address and the request are ours; only the signature is the voter's. */
export async function identify(ballot: Ballot, proof: Proof, sts: Sts): Promise<string> {
  if (!AUTHORIZATION.exec(proof.authorization)?.[1]?.split(";").includes(BALLOT_HEADER)) {
    throw new UsageError("The signature does not cover this vote. Vote with blockwatch repair approve or deny.");
  }
  const response = await fetch(sts.url, {
    method: "POST",
    body: BODY,
    headers: {
      ...headersFor(ballot),
      authorization: proof.authorization,
      "x-amz-date": proof.date,
      ...(proof.token && { "x-amz-security-token": proof.token }),
    },
    redirect: "error",
    signal: AbortSignal.timeout(10 * SECOND),
  });
  const answer = await response.text();
  const arn = response.ok ? /<Arn>([^<]+)<\/Arn>/.exec(answer)?.[1] : undefined;
  if (arn) return arn;
  const code = /<Code>(\w+)<\/Code>/.exec(answer)?.[1] ?? `HTTP ${response.status}`;
  if (response.status === 403) throw new UsageError(`AWS refused the vote's signature (${code}). Sign in again.`);
  throw new Error(`STS could not tell who voted (${code}). Try again.`);
}

function headersFor({ gate, commit, decision }: Ballot): Record<string, string> {
  return { "content-type": FORM, [BALLOT_HEADER]: `${decision}/${gate}/${commit}` };
}
