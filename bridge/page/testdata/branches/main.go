// Command branches takes each kind of branch that compacting rewrites.
package main

import "runtime"

//go:noinline
func fail(i int) int {
	return make([]int, 3)[i]
}

func recovers(i int) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return fail(i) != 0
}

// collatz counts the steps from n to 1, with one frame of the stack for each.
func collatz(n int) int {
	switch {
	case n == 1:
		runtime.Gosched()
		return 0
	case n%2 == 0:
		return 1 + collatz(n/2)
	}
	return 1 + collatz(3*n+1)
}

func main() {
	results := make(chan int)
	for n := range 10_000 {
		go func() { results <- collatz(n + 1) }()
	}
	steps, recovered := 0, 0
	for n := range 10_000 {
		steps += <-results
		if n%30 == 29 && recovers(n) {
			recovered++
		}
		if n%1000 == 0 {
			runtime.GC()
		}
	}
	println("steps", steps, "recovered", recovered)
	fail(3)
}
