"""Compare each order's stored total with one that is computed anew."""
import argparse
import csv
import json
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

CENT = Decimal("0.01")
RATES = {"DE": Decimal("0.19"), "NL": Decimal("0.21"), "FR": Decimal("0.20")}


@dataclass
class Order:
    number: int
    country: str
    stored: Decimal
    lines: list

    @property
    def net(self):
        return sum((price * count for price, count in self.lines), Decimal(0))

    def total(self):
        rate = RATES.get(self.country, Decimal(0))
        return (self.net * (1 + rate)).quantize(CENT, ROUND_HALF_UP)


def load(folder):
    for path in sorted(Path(folder).glob("*.json")):
        try:
            data = json.loads(path.read_text())
        except json.JSONDecodeError as error:
            print(f"skipping {path.name}: {error}", file=sys.stderr)
            continue
        lines = [(Decimal(item["price"]), item["count"]) for item in data.get("items", [])]
        yield Order(data["order"], data.get("country", "DE"), Decimal(data["total"]), lines)


def revision():
    result = subprocess.run(["git", "rev-parse", "--short", "HEAD"], capture_output=True, text=True)
    return result.stdout.strip() or "unknown"


def differences(orders):
    by_country = defaultdict(list)
    for order in orders:
        gap = order.total() - order.stored
        if gap:
            by_country[order.country].append((order, gap))
    return by_country


def print_summary(by_country, count):
    print(f"{count} orders at {revision()}")
    for country, rows in sorted(by_country.items()):
        sizes = Counter(abs(gap) for _, gap in rows)
        print(f"{country}: {len(rows)} differ")
        for size, times in sizes.most_common(3):
            print(f"  {size:>6} x {times}")


def write_csv(by_country):
    with open("/tmp/differences.csv", "w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["order", "country", "stored", "computed"])
        for rows in by_country.values():
            for order, _ in rows:
                writer.writerow([order.number, order.country, order.stored, order.total()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default="api/tests/fixtures")
    parser.add_argument("--csv", action="store_true")
    parser.add_argument("--country", choices=sorted(RATES))
    options = parser.parse_args()

    orders = list(load(options.folder))
    if options.country:
        orders = [order for order in orders if order.country == options.country]
    if not orders:
        print("no orders found", file=sys.stderr)
        return 1

    by_country = differences(orders)
    print_summary(by_country, len(orders))
    if options.csv:
        write_csv(by_country)
    gaps = [abs(gap) for rows in by_country.values() for _, gap in rows]
    worst = max(gaps, default=Decimal(0))
    print(f"worst gap: {worst}")
    return 0 if worst <= CENT else 2


if __name__ == "__main__":
    sys.exit(main())
