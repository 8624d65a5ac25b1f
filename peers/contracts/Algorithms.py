"""Methods that only compute."""

from boa3.sc.compiletime import public


class Order:
    def __init__(self, price: int, amount: int) -> None:
        self.price = price
        self.amount = amount


@public
def route(side: int) -> int:
    """The cheapest way across a square grid of tolls, by relaxing its cells until none improves."""
    costs = [0]
    while len(costs) < side * side:
        costs.append(1_000_000)
    has_changed = True
    while has_changed:
        has_changed = False
        cell = len(costs) - 1
        while cell > 0:
            best = costs[cell]
            toll = cell * cell % 17 + 1
            if cell % side > 0:
                best = min(best, costs[cell - 1] + toll)
            if cell >= side:
                best = min(best, costs[cell - side] + toll)
            has_changed = has_changed or best < costs[cell]
            costs[cell] = best
            cell -= 1
    return costs[-1]


@public(name="editDistance")
def edit_distance(first: bytes, second: bytes) -> int:
    above = [0]
    for column in range(len(second)):
        above.append(column + 1)
    for line in range(len(first)):
        row = [line + 1]
        for column in range(len(second)):
            change = above[column] + (0 if first[line] == second[column] else 1)
            row.append(min(change, min(above[column + 1], row[column]) + 1))
        above = row
    return above[-1]


@public(name="matchOrders")
def match_orders(count: int) -> int:
    """Offers come and are bought up, the cheapest first. Returns the turnover."""
    book: list[Order] = []
    turnover = 0
    for number in range(count):
        book.append(Order(100 + number * 37 % 41, 1 + number * 13 % 7))
        wanted = 9 if len(book) > 20 else 0
        while wanted > 0:
            best = 0
            order = book[0]
            for at in range(1, len(book)):
                other = book[at]
                if other.price < order.price:
                    best = at
                    order = other
            amount = min(wanted, order.amount)
            turnover += amount * order.price
            wanted -= amount
            order.amount = order.amount - amount
            if order.amount == 0:
                book.pop(best)
    return turnover


@public
def interest(terms: int) -> int:
    """The sum of the growth factors of so many terms, with 27 decimals."""
    one = 10**27
    total = 0
    for term in range(1, terms + 1):
        factor = one
        rate = one + one // 1_000_000_000
        seconds = term * 86_400
        while seconds > 0:
            if seconds % 2 == 1:
                factor = (factor * rate + one // 2) // one
            rate = (rate * rate + one // 2) // one
            seconds = seconds // 2
        total += factor
    return total


@public(name="countWords")
def count_words(text: str, passes: int) -> int:
    """How often the most frequent word of a text occurs."""
    counts: dict[str, int] = {}
    most = 0
    for _ in range(passes):
        start = 0
        for at in range(len(text)):
            if text[at] == " ":
                word = text[start:at]
                count = counts[word] + 1 if word in counts else 1
                counts[word] = count
                most = max(most, count)
                start = at + 1
    return most
