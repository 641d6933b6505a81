function chain(n) {
  if (n < 0) n = -n;
  else if (n > 9) n = 9;
  else return 0;
  return n;
}

function conditional(a, b) {
  return a ? 1 : b ? (a = 2) : a;
}

function shortCircuit(a, b, c) {
  if ((a && b) || c) return a ?? b;
}

function logicalAssignment(a, b) {
  a ||= b;
  b.size ??= a;
  return a;
}

function optionalChain(a, i) {
  const item = a?.items?.[i++].name;
  return [item, i];
}

function cases(kind) {
  let size = 0;
  switch (kind) {
    case "a":
      size += 1;
    default:
      size += 2;
      break;
    case "b":
      return -1;
  }
  return size;
}

function whileLoop(n) {
  while (n > 0) {
    if (n === 5) break;
    n--;
  }
  return n;
}

function doLoop(n) {
  do {
    if (n % 2) continue;
    n /= 2;
  } while (n-- > 0);
  return n;
}

function forLoop(n) {
  var sum;
  for (let i = 0; i < n; i++) {
    if (i === 3) continue;
    sum += i;
  }
  return sum;
}

async function iteration(rows) {
  let last;
  for (last in rows);
  for await (const [key, value = key] of rows) last = value;
  return last;
}

function labels(rows) {
  found: {
    outer: for (const row of rows) {
      for (;;) {
        if (row.skip) continue outer;
        break found;
      }
    }
    return false;
  }
  return true;
}

function exceptions(path) {
  let state = 0;
  try {
    state = read(path);
    if (!state) throw new Error(path);
    return state;
  } catch (error) {
    log(error, state);
  } finally {
    close(state);
  }
}

function* closures(step) {
  let count = 0;
  const limit = yield step;
  return () => (count += step) < limit;
}

class Counter {
  static {
    if (debug) trace(this);
  }
  count = start ?? 0;
  add(n = 1) {
    this.count += n;
  }
}
