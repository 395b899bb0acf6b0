import type { Cause, CauseClass } from "./cause.js";
import { IN_OTHER_LANGUAGES } from "./other-languages.js";

export type Classification = Pick<Cause, "class" | "transient" | "hint">;

export interface Rule extends Classification {
  /** Tried on the message in lower case, with names split into words: "RateLimitError" reads "rate limit error". */
  sign: RegExp;
}

const TRANSIENT = true;
const NEEDS_A_PERSON = false;

function rule(name: CauseClass, transient: boolean, hint: string, ...signs: string[]): Rule {
  return { class: name, transient, hint, sign: new RegExp(`(?<![a-z\\d])(?:${signs.join("|")})`) };
}

const ALLOWANCE = "The allowance for this period is spent. Raise it or use another account; retries will not help.";
const NO_CREDIT =
  "The account is out of credit or over its limit. Top it up or raise the limit; retries will not help.";
const SLOW_DOWN = "Calls come faster than the limit allows. Back off, lower the concurrency or ask for a higher limit.";
const BAD_CREDENTIAL = "The credential is missing, wrong or expired. Replace it.";
const NO_PERMISSION = "The caller lacks a permission. Check its role, scopes and access to the resource.";
const TOO_SLOW = "The call took too long. If it lasts, check the other side's load and the timeout.";
const UNREACHABLE = "The connection failed. If it lasts, check that the host is up and reachable.";
const PROVIDER_DOWN = "The other side is failing or overloaded. Retry with backoff, and check its status page.";
const TOO_LARGE = "The input is too large. Shorten or split it, or use a model with a larger limit.";
const NOT_THERE = "What was asked for does not exist. Check its name or id.";
const REFUSED = "The input was refused. Correct it; the same request will fail again.";
const DEFECT = "The code met a case that it does not handle. Look at the example, and at the last deploy.";

/** A KeyError is a bug even when the missing key is "rate_limit". */
export const SURE_DEFECT = rule(
  "bug",
  NEEDS_A_PERSON,
  DEFECT,
  "cannot (?:read|set|destructure) propert|(?:object|module \\S+) has no attribute",
  "is not (?:a function|a constructor|defined|iterable)|object is not (?:subscriptable|callable)",
  "unexpected keyword argument|required positional argument",
  "^(?:key|attribute|name|index|unbound local|reference|import|module not found) error",
  // Python's own wording, which is all that is left where a platform stores only `str(e)`.
  "object (?:is not (?:reversible|an iterator|a mapping|awaitable)|does not support|cannot be interpreted)|has no len\\(",
  "can't be used in 'await'|(?:not enough|too many) values to unpack|cannot unpack non|can only (?:concatenate|join an)",
  "indices must be integers|unhashable type|cannot access (?:local|free) variable|not supported between instances",
  "changed size during iteration|takes (?:\\w+ ){1,4}positional argument|multiple values for (?:keyword )?argument",
  "offset naive and offset aware|bad operand type|can't multiply sequence|pop from (?:an )?empty|required keyword only",
  "(?:arg is an empty sequence|iterable argument is empty)|cannot import name|bytes like object is required|expected str instance",
  "expected string or (?:bytes|buffer)|must be (?:an? )?(?:str|real number|mapping)\\b[^.]{0,60}, not |truth value of an? (?:array|series|data frame)",
  "argument of type .{1,40} is not|not all arguments converted|(?:cannot|can't) pickle|can't instantiate abstract",
  // JavaScript's, Ruby's, PHP's and Rust's.
  "circular structure|assignment to constant|before initialization|cannot convert undefined or null|cannot use 'in' operator",
  "(?:undefined|null) is not an object|reduce of empty array|serialize a big int|no implicit conversion|wrong number of arguments \\(given",
  "call to (?:a member function|undefined)|undefined (?:array key|local variable)|on a `none` value|object reference not set",
);

/** Words that settle the class whatever the status is, the most telling first: an empty account arrives as 429 or 400. */
export const DECISIVE: readonly Rule[] = [
  SURE_DEFECT,
  rule(
    "unknown",
    NEEDS_A_PERSON,
    "The model's reply was not in the format that the block expects. Check the prompt, the schema and the model.",
    "^your previous response",
  ),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    "A person refused this step. Nothing is broken.",
    "(?:rejected|declined) by (?:the )?(?:reviewer|user|approver|human)",
  ),
  rule(
    "quota",
    NEEDS_A_PERSON,
    ALLOWANCE,
    "per (?:day|month)|(?:daily|weekly|monthly) (?:\\w+ ){0,3}(?:quota|limit|allowance)|calls / month",
    "[rt]pd\\b|(?:requests|tokens|calls|messages) ?(?:/ ?|a )(?:day|month)|per (?:week|24 ?h)|24 hour (?:\\w+ ){0,2}(?:limit|quota)",
    "(?:limit|quota|requests|allowance|messages) (?:\\w+ )?(?:for|of) (?:today|the day|th(?:is|e) (?:month|week|billing))|today's (?:\\w+ )?(?:limit|quota)|(?:again|back|resets?) tomorrow",
  ),
  rule("rate_limit", TRANSIENT, SLOW_DOWN, "per (?:min|sec)", "[rt]pm\\b"),
  rule(
    "quota",
    NEEDS_A_PERSON,
    NO_CREDIT,
    "insufficient (?:\\w+ )?(?:quota|credit|balance|funds)|(?:credit|account) balance",
    "(?:more|out of|no|any|enough|available) credits|credits? (?:\\w+ ){0,2}(?:exhausted|depleted|limit)",
    "exceeded your (?:current )?quota|(?:spend(?:ing)?|usage|billing|hard|plan) (?:limit|cap)",
    "budget (?:\\w+ ){0,2}exceeded|exceeded budget|payment required",
    "billing (?:error|not active|is not|to be enabled)|(?:exhausted|negative) balance|service quota exceeded",
    "credits? (?:\\w+ ){0,2}(?:required|used up|run out|expired|too low|left|remaining)|(?:add|buy|purchase|requires?) (?:\\w+ ){0,2}credits|extra usage",
    "(?:balance|wallet|funds) (?:\\w+ ){0,3}(?:used up|low|empty|insufficient|exhausted|depleted|not enough|negative|zero)|(?:not enough|out of|no) (?:balance|funds)",
    "top (?:it )?up|recharge|arrear|(?:payment|invoice|account|subscription)s? (?:\\w+ ){0,2}(?:overdue|past due|unpaid)|(?:unpaid|overdue) (?:invoice|payment|balance|bill)",
    "credits?,? but (?:\\w+ )?(?:needs?|requires?|costs?)|(?:needs?|requires?|costs?) \\S+ credits|can only afford|positive balance|paid (?:plan|subscription|account) (?:is )?required",
    "(?:trial|subscription|plan) (?:\\w+ ){0,2}(?:ended|expired|lapsed|exhausted|is over)|in good standing|billing (?:\\w+ ){0,3}(?:disabled|closed|suspended|issue)",
    ...IN_OTHER_LANGUAGES.quota,
  ),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    TOO_LARGE,
    "context (?:length|window|size)",
    "(?:prompt|input|request|payload|entity|message|string|value|file|image|text) (?:is )?too (?:long|large|big)",
    "exceeds? the maximum (?:number of tokens|length|size)",
  ),
  rule(
    "rate_limit",
    TRANSIENT,
    SLOW_DOWN,
    "rate ?limit|too many (?:concurrent )?(?:requests|tokens)|throttl|slow down|rate exceeded|concurrency limit",
    "throughput exceeded|request limit exceeded",
    ...IN_OTHER_LANGUAGES.rate_limit,
  ),
  rule(
    "quota",
    NEEDS_A_PERSON,
    NO_CREDIT,
    "quota (?:\\w+ ){0,3}(?:exceeded|exhausted|reached)|exceed\\w* (?:\\w+ ){0,4}quota|out of quota",
    "(?:limit|maximum) (?:\\w+ ){0,4}(?:for|of|on) (?:this|your) (?:\\w+ )?(?:plan|tier|subscription)|upgrade your (?:plan|subscription)|add a payment method",
    "(?:seats?|allowance|allocation) (?:\\w+ ){0,2}(?:exceeded|exhausted|used up|reached)|used (?:up )?all (?:of )?your|over quota",
    "(?:storage|disk|seat|member|user|contact|credit|character|sending|send) limit (?:\\w+ ){0,2}(?:exceeded|reached)|(?:budget|credits|minutes) (?:\\w+ ){0,2}(?:spent|exhausted|used up)",
  ),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    "The provider's content policy refused this input. Change the prompt.",
    "content (?:management )?(?:policy|filter)|safety (?:system|filter|settings)|blocked due to safety|moderation|(?:finish|block) reason\\W{1,4}(?:safety|recitation|prohibited)",
  ),
  rule(
    "connection",
    NEEDS_A_PERSON,
    "The server's certificate is not trusted. Check its expiry, its name and the CA bundle.",
    "certificate (?:verify|has expired|is not|signed by)|self signed cert|(?:verify|get) (?:\\w+ ){1,2}certificate",
    "cert has expired|pkix path",
  ),
  rule("invalid_input", NEEDS_A_PERSON, NOT_THERE, "(?:does not exist|not found) or", "model not found"),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    REFUSED,
    "duplicate (?:key (?:value|error)|entry)|insert duplicate key",
    "violates",
    "unique constraint",
  ),
  rule(
    "auth",
    NEEDS_A_PERSON,
    BAD_CREDENTIAL,
    "(?:invalid|incorrect|missing|bad|expired|wrong|no|revoked) (?:\\w+ ){0,2}(?:api ?key|credentials?|password|subscription key)",
    "(?:invalid|expired|missing|revoked) (?:(?:access|refresh|bearer|auth|security|api|client) )?(?:token\\b|grant|auth|jwt|signature)",
    "(?:api ?key|token|credentials?|jwt|session|signature) (?:\\w+ ){0,6}(?:expired|revoked|invalid|not valid|missing|not set|must be set)",
    "locate credentials|authentication (?:fail|error|required)|auth fail|unauthori[sz]ed|unauthenticated",
    "not auth(?:ed|enticated)|wrongpass|noauth|login failed|signature does not match",
    "invalid (?:session|client|login)\\b|account (?:\\w+ ){0,3}(?:inactive|deactivated|disabled|suspended|locked)|aadsts\\d|secret (?:\\w+ ){0,2}expired|re ?authenticate",
    "(?:credentials?|api ?key) (?:\\S+ ){0,12}not (?:found|configured|provided)",
    "(?:password|credentials?) (?:\\w+ )?not accepted|missing env\\w* var\\w*:? (?:\\w+ ){0,4}(?:key|token|secret|password)\\b",
    ...IN_OTHER_LANGUAGES.auth,
  ),
  rule(
    "auth",
    NEEDS_A_PERSON,
    NO_PERMISSION,
    "(?:access|permission) (?:is )?denied|not authori[sz]ed|forbidden|permission error|eacces",
    "(?:insufficient|missing) (?:\\w+ )?(?:permission|scope|privilege|access)",
    "(?:not|n't) have (?:access|permission)|must (?:have access|be authenticated|be logged in)|not accessible by",
    "not in channel|not a member|(?:bot|app) (?:was|is|has been) (?:blocked|kicked|removed|uninstalled)|not permitted to|not allowed to|restricted action|no permission|lacks? (?:\\w+ ){0,2}(?:permission|scope)",
    "row level security|(?:must|needs to) be verified|(?:consent|login|reauth\\w*) required|(?:country|region)[\\w, ]{0,30} not supported|location is not supported",
  ),
  rule(
    "timeout",
    TRANSIENT,
    TOO_SLOW,
    "timed out|time ?out (?:error|exception|exceeded|expired|after|of \\d|while|waiting|awaiting|reached|occurred)",
    "(?:read|connect|connection|request|gateway|statement|lock|socket|i/o|pool|headers|body|to) time ?out",
    "e(?:socket)?timedout|(?:deadline|time limit) exceeded|(?:took|taking) too long",
    "did not (?:respond|answer|finish|complete) (?:with)?in",
    "timedout",
    "wall clock|exceed\\w* (?:\\w+ ){0,4}(?:time ?out|time limit|deadline|(?:execution|run|running) ?time|duration)|(?:execution|run) ?time (?:\\w+ )?exceeded|max(?:imum)? duration",
    "no (?:response|reply|answer|heartbeat) (?:\\w+ ){0,3}(?:with)?in \\d|still (?:running|pending) after|ran (?:for )?longer than|timeout was reached",
    ...IN_OTHER_LANGUAGES.timeout,
  ),
  rule(
    "connection",
    TRANSIENT,
    UNREACHABLE,
    "e(?:conn(?:refused|reset|aborted)|notfound|hostunreach|netunreach|pipe)|eai again",
    "connection (?:was |unexpectedly )?(?:refused|reset|closed|aborted|terminated|lost|broken)|socket hang up",
    "broken pipe|getaddrinfo|name resolution|name or service not known|no such host|unknown host|no route to host",
    "(?:network|host) is unreachable|(?:server|remote) disconnected|closed (?:the )?connection|other side closed",
    "(?:unable to|could not|cannot|can't|failed to) resolve (?:the )?(?:ip|host|address|dns|domain|')|nodename nor|nxdomain|dns (?:\\w+ )?(?:error|fail)|actively refused|forcibly closed",
    "err (?:name not resolved|connection|internet disconnected|network changed)|communications link failure|can't reach database|connection (?:is|has been|already) closed",
    ...IN_OTHER_LANGUAGES.connection,
  ),
  rule(
    "unknown",
    NEEDS_A_PERSON,
    "The process or its store ran out of memory or disk. Give it more, or make the job smaller.",
    "oom (?:killed|command)|sigkill|no space left|enospc|heap (?:space|out of memory)|^(?:out of )?memory error",
  ),
  rule(
    "upstream",
    NEEDS_A_PERSON,
    "The model server cannot run this model. Check its memory and its log.",
    "more system memory|exited prematurely|(?:unable|failed) to load model",
  ),
  rule(
    "upstream",
    TRANSIENT,
    PROVIDER_DOWN,
    "overloaded|(?:at|over) capacity|bad gateway|service (?:is )?(?:temporarily |currently )?unavailable",
  ),
];

/** Words that count only when there is no status to go by. */
export const SUGGESTIVE: readonly Rule[] = [
  rule(
    "rate_limit",
    TRANSIENT,
    SLOW_DOWN,
    "resource (?:has been )?exhausted|flood (?:control|wait)|retry after|cool ?down|too (?:fast|frequent|quickly)|too many (?:attempts|calls|messages)",
  ),
  rule(
    "connection",
    TRANSIENT,
    UNREACHABLE,
    "connect(?:ion)? (?:error|exception|fail|attempt)",
    "(?:not|failed to|unable to|can't|couldn't) (?:connect|reach|resolve host|establish)|fetch failed",
    "failed to fetch$|network error|too many (?:clients|connections)|ssl|tls handshake|premature close",
    "unexpected eof|incomplete (?:chunked )?read|gone away|missing finish reason|(?:stream|request) ended (?:without|before|unexpectedly|prematurely)",
    "connection slots|connection to server .{1,100} failed|pool (?:is )?(?:exhausted|full)|unreachable|network (?:request )?fail",
  ),
  rule(
    "upstream",
    TRANSIENT,
    PROVIDER_DOWN,
    "(?:internal|server|upstream|provider) (?:server |returned )?(?:error|exception|failure)",
    "server (?:had an error|(?:is )?busy)|error (?:occurred )?while processing your request|unavailable",
    "(?:loading model|model (?:is )?(?:currently )?(?:loading|not ready))|no healthy upstream",
    "runner (?:process )?has|upstream|model (?:stream )?error|try again later",
    "(?:empty|no) (?:response|completion|choices)|high (?:demand|load|traffic)|under maintenance|something went wrong|is starting up|shutting down|in recovery mode|no (?:available )?(?:instances|providers|capacity)",
    ...IN_OTHER_LANGUAGES.upstream,
  ),
  rule(
    "bug",
    NEEDS_A_PERSON,
    DEFECT,
    "(?:type|key|attribute|name|index|unbound local|reference|range|import|module not found|zero division|recursion|assertion|not implemented|programming) error",
    "(?:null (?:pointer|reference)|class cast|out of bounds|illegal state|no such (?:method|element)|concurrent modification)",
    "nil (?:pointer|map)|index out of range|division by zero|maximum (?:call stack|recursion)|no module named",
    "cannot find module|(?:relation|column|function) \\S+ does not exist|syntax error at|unsupported operand",
    "not json serializable|undefined method|referenced before assignment|segmentation fault|panic|never awaited|event loop",
    "sigsegv|out of bounds|by zero|is not in list|math domain error|attempt to \\w+ with overflow",
    "(?:number format|arithmetic|unsupported operation|invalid (?:cast|operation)|key not found|argument null|uninitialized property access) exception",
    "(?:syntax|function clause|case clause|match|no method|undefined function|stack overflow|no class def found|overflow) error|class not found|stop iteration",
    "unknown column|no such (?:table|column)|uninitialized constant|interface conversion|concurrent map|closed channel|assertion failed|illegal invocation|invalid (?:array|string) length",
    "has no (?:field|member|setter)|is not awaitable|cannot (?:reuse|schedule new)|greenlet spawn|not bound to a session|maximum update depth|headers after they are sent",
    "has no attribute|could not be broadcast|are in the \\[columns|not in index|length of values|out of bounds for axis|shapes? \\S+ and \\S+ not aligned",
  ),
  rule("timeout", TRANSIENT, TOO_SLOW, "time ?out\\b(?![=:] ?\\d)", "stalled|exceeded \\d+ ?(?:ms|s|seconds)\\b"),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    NOT_THERE,
    "not found|no such|does not exist|enoent|unknown model|decommissioned",
  ),
  rule(
    "invalid_input",
    NEEDS_A_PERSON,
    REFUSED,
    "invalid|validation|bad request|malformed|unsupported|not (?:a )?(?:valid|supported|allowed)",
    "(?:is|field|are) required|missing (?:required|input|field|param)|must (?:be|not|have|contain)",
    "(?:cannot|should not) be (?:empty|null|blank)|already exists|value error|illegal argument",
    "(?:could not|failed to|unable to) (?:parse|convert|decode)|decode error|unexpected (?:token|end)",
    "expecting value|declined|does not match|mismatch|unterminated string",
    "is not (?:of type|one of)|is a required|too (?:long|short)|would be truncated|cast (?:to \\w+ failed|error)|cannot deserialize|(?:failed to|cannot) parse|pars(?:er|ing) (?:exception|error|failed)",
    "(?:could not|couldn't|cannot|can't|unable to) (?:find|locate)|(?:doesn't|no longer) exists?|(?:has|have)(?:n't| not) been (?:executed|set|provided)|was deleted|is archived|unknown (?:\\w+ )?(?:field|parameter|argument|tool|channel|user|type)",
    "is empty|no \\w+ (?:provided|given|specified|supplied)|out of range|(?:larger|longer|greater|more) than (?:the )?(?:max|allowed|\\d)|exceeds (?:the )?(?:\\w+ )?(?:max|limit)|unrecogni[sz]ed|corrupt|password protected",
    "field required|not configured|no (?:\\w+ ){1,2}found|is reserved|too many redirects|(?:is|are) (?:disabled|private|not available) for this|could not be (?:imported|read|opened)",
    "(?:could not|cannot|can't) be (?:parsed|converted|blank)|can't (?:de|en)code|incorrect \\w+ value|constraint fail|already been taken|recipient (?:\\w+ )?rejected|virus|nsfw|flagged|cannot identify",
    ...IN_OTHER_LANGUAGES.invalid_input,
  ),
];

export function byStatus(status: number | undefined): Classification | undefined {
  const is = (name: CauseClass, transient: boolean, hint: string): Classification => ({ class: name, transient, hint });
  if (status === undefined) return undefined;
  if (status === 401 || status === 407) return is("auth", NEEDS_A_PERSON, BAD_CREDENTIAL);
  if (status === 402) return is("quota", NEEDS_A_PERSON, NO_CREDIT);
  if (status === 403) return is("auth", NEEDS_A_PERSON, NO_PERMISSION);
  if (status === 404 || status === 410) return is("invalid_input", NEEDS_A_PERSON, NOT_THERE);
  if (status === 413) return is("invalid_input", NEEDS_A_PERSON, TOO_LARGE);
  if (status === 429) return is("rate_limit", TRANSIENT, SLOW_DOWN);
  if ([408, 499, 504, 522, 524].includes(status)) return is("timeout", TRANSIENT, TOO_SLOW);
  if (status === 501) return is("invalid_input", NEEDS_A_PERSON, REFUSED);
  return status >= 500 || status === 424
    ? is("upstream", TRANSIENT, PROVIDER_DOWN)
    : is("invalid_input", NEEDS_A_PERSON, REFUSED);
}
