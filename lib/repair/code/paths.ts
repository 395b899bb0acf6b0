const TEST_FOLDER = /(^|\/)(tests?|e2e|testdata|__tests__|__mocks__|__snapshots__|__fixtures__)\//i;
/** RSpec and Jasmine keep tests in spec/, beside the source. Inside the source, or in Python, it holds specifications. */
const SPEC_FOLDER = /(^|\/)specs?\/(?!.*\.py$)/i;
const SOURCE_FOLDER = /(^|\/)(src|lib|app|pkg|internal)\//i;
const TEST_NAME =
  /(^|\/)(test[_-][^/]*|(run[_-]?)?tests?\.\w+|[^/]*[._-]tests?\.\w+|[^/]*\.(spec|test-d)\.\w+|[^/]*_spec\.rb|[^/]*\.snap)$/i;
const TEST_CLASS = /[a-z]Tests?\.(java|kt|cs|php|scala|swift)$/;
const DEPENDENCY = /(^|\/)(node_modules|(site|dist)-packages|vendor|\.?venv|lib\/python\d[\d.]*)\//i;
const CODE = /\.(py|[cm]?[jt]sx?|go|rb|rs|java|kt|scala|cs|php|swift|c|cc|cpp|h|ex|exs|vue|svelte)$/i;

export function isTest(path: string): boolean {
  return (
    [TEST_FOLDER, TEST_NAME, TEST_CLASS].some((pattern) => pattern.test(path)) || isBesideSource(SPEC_FOLDER, path)
  );
}

/** True when the path is in such a folder, and that folder is not itself inside a source folder such as src/. */
export function isBesideSource(folder: RegExp, path: string): boolean {
  const start = path.search(folder);
  return start >= 0 && !SOURCE_FOLDER.test(path.slice(0, start + 1));
}

export function isDependency(path: string): boolean {
  return DEPENDENCY.test(path);
}

export function isCode(path: string): boolean {
  return CODE.test(path) && !/\.(min\.js|d\.ts)$/.test(path) && !isDependency(path);
}

/** The repository's own production code: where a bug can be fixed. */
export function isProductCode(path: string): boolean {
  return isCode(path) && !isTest(path);
}

export function withoutExtension(path: string): string {
  return path.replace(/\.(py|[cm]?[jt]sx?)$/, "");
}

/** How many trailing folders and names two paths share. */
export function sharedSuffix(left: string, right: string): number {
  const ours = left.split("/").reverse();
  const theirs = right.split("/").reverse();
  const different = ours.findIndex((part, index) => part !== theirs[index]);
  return different < 0 ? ours.length : different;
}
