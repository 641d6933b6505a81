export interface Money<Unit extends string> {
  readonly cents: number;
  unit?: Unit | null;
}

export function format(cents: number, sign: string): string {
  switch (cents) {
    case 0:
      return "free";
    default:
      return sign + cents / 1e2;
  }
}
