package flow

func chain(n int) int {
	if n < 0 {
		n = -n
	} else if m := n * 2; m > 9 {
		n = m
	} else {
		return 0
	}
	return n
}

func shortCircuit(a, b, c bool) bool {
	if a && b || c {
		return true
	}
	return a || b
}

func loops(n int) (sum int) {
	for i := 0; i < n; i++ {
		if i == 3 {
			continue
		}
		for sum < i {
			sum += 2
		}
	}
	return
}

func labels(rows [][]int) (last int) {
outer:
	for _, row := range rows {
		for {
			if len(row) == 0 {
				continue outer
			}
			if last = row[0]; last > 0 {
				break outer
			}
			break
		}
	}
	return last
}

func cases(k int) (n int) {
	switch k {
	case 1, 2:
		n = 1
		fallthrough
	default:
		n++
	case 3:
		if n == 0 {
			break
		}
		n = 3
	}
	return n
}

func types(x any) int {
	switch v := x.(type) {
	case int:
		return v
	case nil:
		panic("no value")
	}
	return 0
}

func channels(in, out chan int) int {
	select {
	case v := <-in:
		return v
	case out <- 1:
	}
	return 0
}

func jumps(n int) int {
again:
	n--
	if n > 0 {
		goto again
	}
	return n
}

func memory(n int) int {
	seen, count := 0, 0
	defer func() { count++ }()
	go read(&seen)
	return seen + count + n
}
