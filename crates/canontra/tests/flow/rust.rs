fn branches(a: bool, b: bool) -> u8 {
    let n;
    if a && !b {
        n = 1;
    } else if a || b {
        n = 2;
    } else {
        n = 3;
    }
    n
}

fn let_chain(first: Option<u8>) -> u8 {
    if let Some(n) = first
        && n > 1
    {
        return n;
    }
    0
}

fn let_else(option: Option<u8>) -> u8 {
    let Some(n) = option else { return 0 };
    n
}

fn arms(result: Result<u8, u8>) -> u8 {
    match result {
        Ok(n) | Err(n) if n > 1 => n,
        Ok(_) => unreachable!(),
        _ => 0,
    }
}

fn while_loop(mut n: u8) -> u8 {
    while n < 9 {
        n += 1;
    }
    n
}

fn labeled_loops(rows: Vec<Vec<u8>>) -> u8 {
    let mut sum = 0;
    'rows: for row in rows {
        for cell in row {
            if cell == 0 {
                continue 'rows;
            }
            sum += cell;
        }
    }
    sum
}

fn endless_loop(mut n: u8) -> u8 {
    loop {
        if n > 9 {
            break n;
        }
        n *= 2;
    }
}

fn labeled_block(done: bool) -> u8 {
    'work: {
        if done {
            break 'work 1;
        }
        2
    }
}

fn propagation(option: Option<u8>) -> Option<u8> {
    let n = option?;
    Some(n)
}

fn closures(n: u8, mut total: u8) -> impl Future<Output = u8> {
    let add = |k: u8| k + n;
    bump(&mut total);
    async move { add(total) }
}

fn swap(mut a: u8, mut b: u8) -> u8 {
    (a, b) = (b, a);
    a - b
}

fn standard_macros(n: u8, width: usize) -> bool {
    assert!(n > 0, "{n:width$} {}", 0);
    matches!(n, k if k > 1)
}
