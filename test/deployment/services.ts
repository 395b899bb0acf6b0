/** What each request asks of IAM, after the Service Authorization Reference, and who answers it. */
import { parseMailbox } from "../../lib/channels/email/settings.js";
import type { Queues } from "../../lib/local/queues.js";
import { type AwsRequest, forward, refusal, type Service } from "./gateway.js";
import { ACCOUNT, arnOf } from "./template.js";

export function dynamodb(endpoint: string): Service {
  const need = (operation, table, keys) => ({
    action: `dynamodb:${operation}`,
    resource: arnOf("dynamodb", `table/${table}`),
    context: { "dynamodb:LeadingKeys": keys.map((key) => key.S) },
  });
  return {
    answer: (request) => forward(endpoint, request),
    needs({ operation, input }) {
      switch (operation) {
        case "GetItem":
        case "PutItem":
        case "DeleteItem":
          return [need(operation, input.TableName, [(input.Key ?? input.Item).pk])];
        case "Query": {
          const [, placeholder] = /^pk = (:\w+)/.exec(input.KeyConditionExpression);
          return [need(operation, input.TableName, [input.ExpressionAttributeValues[placeholder]])];
        }
        case "BatchWriteItem":
          return Object.entries(input.RequestItems).map(([table, writes]) =>
            need(
              operation,
              table,
              writes.map(({ PutRequest, DeleteRequest }) => (PutRequest?.Item ?? DeleteRequest.Key).pk),
            ),
          );
        default:
          return [];
      }
    },
  };
}

/** `localUrls` maps each queue's URL in the template to its URL on loopback. */
export function sqs(queues: Queues, localUrls: Map<string, string>): Service {
  return {
    needs: ({ operation, input }) =>
      /^SendMessage(Batch)?$/.test(operation)
        ? [{ action: "sqs:SendMessage", resource: arnOf("sqs", input.QueueUrl.split("/").at(-1)) }]
        : [],
    answer(request) {
      const { QueueUrl, MessageGroupId, MessageDeduplicationId } = request.input;
      if (QueueUrl.endsWith(".fifo") && !(MessageGroupId && MessageDeduplicationId)) {
        return refusal(400, "MissingParameter", "A FIFO queue needs a group and a deduplication id.");
      }
      const body = Buffer.from(JSON.stringify({ ...request.input, QueueUrl: localUrls.get(QueueUrl) ?? QueueUrl }));
      return forward(queues.endpoint, { ...request, body });
    },
  };
}

export function rdsData(endpoint: string): Service {
  return {
    answer: (request) => forward(endpoint, request),
    needs: ({ path, input }) => [
      { action: `rds-data:${path.slice(1).replace(/Execute$/, "ExecuteStatement")}`, resource: input.resourceArn },
      // The Data API reads the secret as its caller.
      { action: "secretsmanager:GetSecretValue", resource: input.secretArn },
    ],
  };
}

/** `values` is by name. A secret's ARN ends in -Ab12Cd. */
export function secretsManager(values: Record<string, string>): Service {
  const nameOf = ({ input }: AwsRequest) => input.SecretId.replace(/^arn:.*:secret:(.+?)(-Ab12Cd)?$/, "$1");
  return {
    needs: (request) => [
      {
        action: `secretsmanager:${request.operation}`,
        resource: arnOf("secretsmanager", `secret:${nameOf(request)}-Ab12Cd`),
      },
    ],
    answer: (request) =>
      nameOf(request) in values
        ? Response.json({ SecretString: values[nameOf(request)] })
        : refusal(400, "ResourceNotFoundException", "Secrets Manager can't find the specified secret."),
  };
}

export function parameterStore(values: Record<string, string>): Service {
  return {
    needs: ({ operation, input }) => [
      { action: `ssm:${operation}`, resource: arnOf("ssm", `parameter/${input.Name.replace(/^\//, "")}`) },
    ],
    answer: ({ input }) =>
      input.Name in values
        ? Response.json({ Parameter: { Value: input.WithDecryption ? values[input.Name] : "AQICAHh0ZXN0" } })
        : refusal(400, "ParameterNotFound", ""),
  };
}

/** As in the sandbox, where the recipients' identities are checked too. */
export function ses(endpoint: string): Service {
  return {
    answer: (request) => forward(endpoint, request),
    needs({ input, region }) {
      const [from, ...to] = [input.FromEmailAddress, ...input.Destination.ToAddresses].map(
        (mailbox) => parseMailbox(mailbox).address,
      );
      return [
        ...[from.split("@")[1], ...to].map((identity) => `identity/${identity}`),
        `configuration-set/${input.ConfigurationSetName ?? "the-identity-default"}`,
      ].map((resource) => ({
        action: input.Content.Raw ? "ses:SendRawEmail" : "ses:SendEmail",
        resource: `arn:aws:ses:${region}:${ACCOUNT}:${resource}`,
        context: { "ses:FromAddress": from },
      }));
    },
  };
}

export function eventBridge(endpoint: string): Service {
  return {
    answer: (request) => forward(endpoint, request),
    needs: ({ operation, input }) =>
      input.Entries.map(({ EventBusName = "default", Source }) => ({
        action: `events:${operation}`,
        resource: EventBusName.startsWith("arn:") ? EventBusName : arnOf("events", `event-bus/${EventBusName}`),
        context: { "events:source": Source },
      })),
  };
}
