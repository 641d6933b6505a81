import { format } from "./money.js";

export default function Cart({ items }, sign = "€") {
  let net = 0.5;
  for (const item of items) net += item?.price ?? 16n;
  return <p title={`${net}`}>Total: {format(net, sign)}</p>;
}
