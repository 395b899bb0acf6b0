/** "ORA-00942", "TS2345", and constants such as "ERR_HTTP2_GOAWAY_SESSION" and "AUTH0_DOMAIN". */
const CODE_BY_FORM =
  /^(?:(?:ORA|PLS|TNS|SQL|CVE|ERR)-?\d{3,}\w*|(?:E|P|TS|CS|PGRST|AADSTS)\d{3,6}|[A-Z]+(?:_[A-Z\d]+)*_(?:ERROR|FAILED)\w*|(?:[A-Z]+(?:\d{1,2}[A-Z]*)?_){1,8}[A-Z]{3,})$/;
/** "http_429", "err-1042" and "UPSTREAM_503": the word itself says that its number is a code. */
const NAMED_CODE =
  /(?:^|[_.-])(?:https?|status|err(?:or|no)?|code|exit|signal|upstream|grpc|smtp)[_-]?\d{1,5}(?:$|_[a-z_]+$)/i;
const NUMBER_OR_STATE = /^(?:-?\d{1,6}|0x[\da-fA-F]{1,8}|[\dA-Z]{5})$/;
const NAMES_A_CODE =
  /(?:(?:err(?:or|no)?|code|signal|sqlstate|hresult|winerror|smtp|\brc|\bexit|(?:exit|exited with|failed with|grpc)[ -]status|exited with)[ :=#[(]{1,3}|(?:error|code|err)_?(?:code|no|num(?:ber)?)[ :=]{1,3}|(?:错误代?码|状态码|錯誤代?碼|コード|코드|код(?: ошибки)?|c[oó]digo|fehler)[ :=：]{0,3})$/i;

/** Codes known by their place. Each has the code's form, what stands before it and what after. */
const CODES_BY_PLACE: readonly [code: RegExp, lead: RegExp, next: RegExp][] = [
  // A vendor's own code. After "error" alone, such a word may be a machine's name.
  [/^[A-Z]{1,6}-?\d{2,6}$/, /code[ :=#]{1,3}$/i, /^/],
  // A number that is the whole message.
  [/^-?\d{1,4}$/, /^$/, /^$/],
  // A redirect, and a success that the caller took for a failure.
  [/^30[0-8]$/, /(?:\bHTTP(?:\/[\d.]+)?|status)[ :=]{1,2}$/i, /^/],
  [/^20[0-6]$/, /unexpected (?:\w+ )?status[ :=]{1,2}$/i, /^/],
  // A WebSocket's close code.
  [/^(?:10[01]\d|4\d{3})$/, /\bclosed?(?: with|:)? \(?$/i, /^(?! ?[a-z])/],
  // An SMTP reply, and its enhanced status.
  [/^[45]\d\d$/, /$/, /^[ -][45]\.\d\.\d/],
  [/^[45]\.\d\.\d{1,3}$/, /\b[45]\d\d[ -]$/, /^/],
  // "(1213, 'Deadlock found')" from a database driver, and "(#100) Invalid parameter".
  [/^\d{1,5}$/, /(?:^|[\s:]|Error)\($/, /^, b?["']/],
  [/^#\d{1,6}$/, /(?:^|: )\($/, /^\) /],
];

/** Whether a word with a digit in it says which error this is, and so must not be masked as a number or an id. */
export function isErrorCode(word: string, lead: string, next: string): boolean {
  if (!/\d/.test(word)) return false;
  if (CODE_BY_FORM.test(word) || NAMED_CODE.test(word) || (NUMBER_OR_STATE.test(word) && NAMES_A_CODE.test(lead)))
    return true;
  return CODES_BY_PLACE.some(([code, before, after]) => code.test(word) && after.test(next) && before.test(lead));
}
