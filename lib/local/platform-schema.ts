import { quoteName } from "../source/sql-text.js";

/** The AutoGPT Platform's tables, columns and indexes that the monitor reads, for the demo and for tests. */
export function platformSchema(schema = "platform"): string {
  const name = quoteName(schema);
  return `
    CREATE SCHEMA ${name};

    CREATE TYPE ${name}."AgentExecutionStatus" AS ENUM
      ('INCOMPLETE', 'QUEUED', 'RUNNING', 'COMPLETED', 'TERMINATED', 'FAILED', 'REVIEW');

    CREATE TABLE ${name}."AgentBlock" (id text PRIMARY KEY, name text NOT NULL UNIQUE);

    CREATE TABLE ${name}."AgentNode" (id text PRIMARY KEY, "agentBlockId" text NOT NULL, "agentGraphId" text NOT NULL);
    CREATE INDEX ON ${name}."AgentNode" ("agentBlockId");

    CREATE TABLE ${name}."AgentGraphExecution" (
      id text PRIMARY KEY,
      "userId" text NOT NULL,
      "createdAt" timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
      "executionStatus" ${name}."AgentExecutionStatus" NOT NULL DEFAULT 'COMPLETED',
      stats jsonb,
      "updatedAt" timestamp(3),
      "startedAt" timestamp(3),
      "endedAt" timestamp(3)
    );
    CREATE INDEX ON ${name}."AgentGraphExecution" ("createdAt");

    CREATE TABLE ${name}."AgentNodeExecution" (
      id text PRIMARY KEY,
      "agentGraphExecutionId" text NOT NULL,
      "agentNodeId" text NOT NULL,
      "executionStatus" ${name}."AgentExecutionStatus" NOT NULL DEFAULT 'COMPLETED',
      "addedTime" timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
      "queuedTime" timestamp(3),
      "startedTime" timestamp(3),
      "endedTime" timestamp(3),
      stats jsonb
    );
    CREATE INDEX ON ${name}."AgentNodeExecution" ("addedTime", "queuedTime");
    CREATE INDEX ON ${name}."AgentNodeExecution" ("agentNodeId", "executionStatus");
    CREATE INDEX ON ${name}."AgentNodeExecution" ("agentGraphExecutionId", "agentNodeId", "executionStatus");

    CREATE TABLE ${name}."AgentNodeExecutionInputOutput" (
      id text PRIMARY KEY,
      name text NOT NULL,
      data jsonb,
      time timestamp(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
      "referencedByInputExecId" text,
      "referencedByOutputExecId" text
    );
    CREATE INDEX ON ${name}."AgentNodeExecutionInputOutput" ("referencedByOutputExecId");
    CREATE INDEX ON ${name}."AgentNodeExecutionInputOutput" (name, time);`;
}
