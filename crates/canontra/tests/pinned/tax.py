RATE = 2


def vat(net):
    return net // 5
