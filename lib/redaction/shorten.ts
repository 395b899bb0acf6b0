/** At most `maxLength` characters, ending in "…" if any were lost. It splits neither a character nor a "[redacted]". */
export function shorten(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  if (maxLength < 1) return "";
  return `${text.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$|\[[a-z]{0,8}$/, "")}…`;
}

/** The same, but keeps the end as well, where a long message often has its point. */
export function shortenMiddle(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const tail = text.slice(-Math.ceil(maxLength / 3)).replace(/^[\uDC00-\uDFFF]|^[a-z]{0,8}\]/, "");
  return shorten(text, maxLength - tail.length) + tail;
}
