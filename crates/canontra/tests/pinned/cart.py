from typing import Optional

from tax import RATE, vat


class Cart:
    items: list[float] = []

    def total(self, code: Optional[str] = None) -> float:
        net = 0.5
        for price in self.items:
            if price > 0x10 and code:
                net += vat(price) * RATE
        try:
            return round(net, 2)
        except ValueError:
            return 0
