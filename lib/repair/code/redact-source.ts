import type { Redactor } from "../../redaction/redact.js";
import { visibleText } from "../../redaction/secrets/encodings.js";
import { grammarOf, withSyntax } from "./parser.js";

const PROSE = ["string", "template_string", "comment", "jsx_text"];
/** The name that a literal is the value of, as in `password: str = `, `"token": ` or `env.SECRET ?? `. */
const ASSIGNED = /([\w-]+)["'\])]*(?:: ?\w+)?\s*(?:={1,3}|:|\bor\b|\|\||\?\?)[\s(]*$/;
/** Or the one before it in a call, as in `getenv("SECRET", `. */
const PASSED = /["']?[\w-]+["']?[,(] ?$/;
const NAME_REACH = 100;

/**
 * Hides the secrets in a file, and keeps its line numbers. The redactor would take `token = read(user)` for one,
 * so where there is a parser it sees only strings and comments, and the code stays as it is.
 */
export async function redactSource(file: string, text: string, redact: Redactor): Promise<string> {
  const grammar = grammarOf(file);
  if (!grammar) return redactPart("", text, redact);
  return withSyntax(grammar, text, (root) => {
    let [result, done] = ["", 0];
    for (const node of root.descendantsOfType(PROSE)) {
      if (!node?.isNamed || node.startIndex < done) continue;
      const name = nameBefore(text.slice(Math.max(0, node.startIndex - NAME_REACH), node.startIndex));
      result += text.slice(done, node.startIndex) + redactPart(name, node.text, redact);
      done = node.endIndex;
    }
    return result + text.slice(done);
  });
}

function nameBefore(code: string): string {
  const name = ASSIGNED.exec(code)?.[1];
  return name === undefined ? (PASSED.exec(code)?.[0] ?? "") : `${name} = `;
}

function redactPart(name: string, part: string, redact: Redactor): string {
  const both = redact(name + part);
  if (both.endsWith(visibleText(part))) return part;
  const hidden = both.startsWith(name) ? both.slice(name.length) : '"[redacted]"';
  return hidden + "\n".repeat(Math.max(0, part.split("\n").length - hidden.split("\n").length));
}
