import Default, { type Named as Alias } from "./other";
import * as all from "./all";

type size = number;
interface Merged { a: size }
const Merged = { a: 1 };
type Element<T> = T extends (value: infer T) => infer R ? [T, R] : T;
type Mapped<T> = { [K in keyof T as `get${K & string}`]: T[K] };

enum Level { Low, High = Low + 1 }
namespace Outer.Inner { export const depth = Level.Low; const hidden = depth; export type T = typeof hidden; }
import Short = Outer.Inner;

function spaces<size>(size: size, guard: (size: unknown) => size is size): typeof size {
  const copy: typeof size = size;
  const Alias: Alias = all.make<all.Kind>(copy as size);
  enum Local { copy, next = copy }
  (Alias as any) = Local.next;
  return guard(Alias) ? Alias! : copy;
}

function decorated(mark: any, value: number) {
  @mark(value)
  class Box<T> extends Default<T> {
    @mark(value) run<U>(@mark(value) value: U, other: T = value): U { return value; }
    constructor(private mark: number) { super(mark); }
    [value: string]: unknown;
  }
  return Box;
}

function View({ as: Tag, parts, div }: any) {
  return <div><Tag {...parts} a={div}><parts.Title>{div}</parts.Title></Tag></div>;
}

export { Merged, Short, spaces, decorated, View, type Element, type Mapped };
