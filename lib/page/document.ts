import { createHash } from "node:crypto";
import { Html, html } from "./html.js";
import { STYLE } from "./style.js";

type FormAction = "'none'" | "'self'";

const STYLE_HASH = createHash("sha256").update(STYLE).digest("base64");

/** No script runs and nothing is loaded. */
export function contentSecurityPolicy(formAction: FormAction): string {
  return `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; base-uri 'none'; form-action ${formAction}`;
}

/** A whole page, as one file. */
export function renderDocument(title: string, body: Html, formAction: FormAction = "'none'"): string {
  return html`<!doctype html>
    <html lang="en">
    <head>
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy(formAction)}">
      <meta name="referrer" content="no-referrer">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${title}</title>
      <style>${new Html(STYLE)}</style>
    </head>
    <body>${body}</body>
    </html>
  `.markup;
}
