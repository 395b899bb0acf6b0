import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Invocation {
  program: string;
  args: readonly string[];
  env: Environment;
  cwd?: string;
  input?: Buffer | string;
  /** Keep standard output whole, as data, and apart from `output`. */
  capture?: boolean;
  /** How much of each end of a long output is kept. */
  keptCharacters?: number;
  timeoutMs: number;
}

export interface Exit {
  /** Null when it was killed. */
  exitCode: number | null;
  timedOut: boolean;
  milliseconds: number;
  stdout: Buffer;
  /** What it said to a person: the beginning and the end, if it said much. */
  output: string;
}

/** Trying again won't help: a person must change something. */
export class PermanentError extends Error {}

const KEPT_CHARACTERS = 64_000;
const MAX_CAPTURED_BYTES = 2 ** 30;
const DRAIN_MS = 1000;

/** Runs a program in a process group of its own, so that nothing that it started outlives it. */
export function runProgram(invocation: Invocation): Promise<Exit> {
  const { program, args, env, cwd, input, capture, keptCharacters = KEPT_CHARACTERS, timeoutMs } = invocation;
  return new Promise((resolve, reject) => {
    const started = performance.now();
    const child = spawn(program, args, { cwd, env, detached: true });
    const output = boundedText(keptCharacters);
    const captured: Buffer[] = [];
    let capturedBytes = 0;
    let timedOut = false;

    const killGroup = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The group is already empty.
      }
    };
    let timer = setTimeout(() => {
      timedOut = true;
      killGroup();
    }, timeoutMs);

    child.stderr.setEncoding("utf8").on("data", output.add);
    if (capture) {
      child.stdout.on("data", (chunk: Buffer) => {
        captured.push(chunk);
        capturedBytes += chunk.length;
        if (capturedBytes <= MAX_CAPTURED_BYTES) return;
        killGroup();
        reject(new PermanentError(`${program} wrote more than the limit of 1 GiB.`));
      });
    } else {
      child.stdout.setEncoding("utf8").on("data", output.add);
    }
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin.on("error", () => {}).end(input);

    child.on("error", (error: NodeJS.ErrnoException) => {
      clearTimeout(timer);
      reject(error.code === "ENOENT" ? new PermanentError(`Cannot find ${program}. Install it, on the PATH.`) : error);
    });
    child.on("exit", () => {
      clearTimeout(timer);
      killGroup();
      if (capture) return;
      // A daemon that left the group would hold the pipes open for ever.
      timer = setTimeout(() => {
        child.stdout.destroy();
        child.stderr.destroy();
      }, DRAIN_MS);
    });
    child.on("close", (exitCode) => {
      clearTimeout(timer);
      const milliseconds = Math.round(performance.now() - started);
      resolve({ exitCode, timedOut, milliseconds, stdout: Buffer.concat(captured), output: output.text() });
    });
  });
}

/** Every program of that name, in the PATH's order. */
export function onPath(name: string, env: Environment): string[] {
  const candidates = (env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return candidates.filter((path) => isAbsolute(path) && existsSync(path));
}

function boundedText(kept: number): { add(text: string): void; text(): string } {
  let head = "";
  let tail = "";
  let isCut = false;
  return {
    add(text) {
      const room = kept - head.length;
      head += text.slice(0, room);
      tail += text.slice(room);
      isCut ||= tail.length > kept;
      tail = tail.slice(-kept);
    },
    // The words at the cut go too: half a secret would pass the redactor.
    text: () =>
      isCut ? `${head.slice(0, head.lastIndexOf("\n") + 1)}…${tail.replace(/^[^\n]*/, "")}` : `${head}${tail}`,
  };
}
