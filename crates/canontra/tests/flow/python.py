def if_elif_else(n):
    if n < 0:
        sign = -1
    elif n > 0:
        sign = 1
    else:
        sign = 0
    return sign


def conditional(a, b):
    return 1 if a else 2 if b else 3


def short_circuit(a, b, c):
    if a and (b or c):
        return a or b
    return None


def while_else(n):
    while n:
        n -= 1
        if n == 3:
            break
    else:
        n = 9
    return n


def for_continue(xs):
    total = 0
    for x in xs:
        if not x:
            continue
        total += x
    return total


def try_except(job):
    result = None
    try:
        result = job()
    except ValueError as error:
        result = error
    except:
        raise
    else:
        result += 1
    return result


def try_finally(job):
    try:
        return job()
    finally:
        job.close()


def with_block(lock):
    value = 0
    with lock as held:
        value = held.read()
    return value


def match_guard(value):
    match value:
        case [x] | (x, _) if x:
            return x
        case {"key": found}:
            return found
        case other:
            return other


def assertion(n):
    assert n > 0, n
    return n


def comprehension(rows):
    last = None
    return [(last := x) for row in rows if row for x in row], last


def closure(n):
    step = n + 1
    return lambda x, start=step: x + start + n


def generic_default(n):
    def inner[T](x: T = n):
        return x

    return inner


async def asynchronous(source):
    async for item in source:
        yield await item
