function overloaded(value: string): string;
function overloaded(value: unknown): unknown {
  type Local = typeof value extends string ? 1 : 2;
  const copy: typeof value = value as Local;
  return copy;
}

function castTargets(a: unknown, b?: number) {
  (a as number) = 1;
  b!++;
  (a as number) ||= b!;
  return [a, b];
}

function nonNullChain(a?: { b?: { c: number } }) {
  return a?.b!.c;
}

namespace Setup {
  if (debug) trace();
}
