var outer = 1;

function hoisting(a, b = () => a + outer) {
  const early = late;
  { var late = b; let a = early; { const early = a; use(early); } }
  for (var i = 0, n = i; i < n; i++) { let i = n; use(i); }
  for (let key in key) use(key);
  for (const [first, { second = first, [first]: third, ...rest }] of a) use(second, third, rest);
  return [i, late, a];
}

function branches(x) {
  switch (x) { case x: let x = 1; break; default: use(x); }
  try { use(x); } catch (x) { use(x); } finally { use(x); }
  try { use(x); } catch ({ y = x }) { let x = y; use(x); }
  x: for (;;) { if (x) continue x; }
}

function sloppy(inner) {
  let blocked;
  { function blocked() {} function free() {} }
  try { use(inner); } catch (error) { var error = 1; }
  return [blocked, free, error, arguments];
}

function expressions(self, key) {
  const named = function self(other) { return self(other, key); };
  const shadowed = function self() { var self; return self; };
  const object = { self, [key](key) { return key; }, get key() { return key; } };
  const Local = class self extends key { [key] = self; static { var key = self; use(key); } [key + 1](key) { return key; } };
  ({ self, key = self, other: [key] } = object);
  self ||= key;
  return [named, shadowed, Local, self?.[key], `${key}`, key`${self}`];
}
