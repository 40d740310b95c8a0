// Package parallel spreads independent jobs over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds the memory that workers' buffers take on a large machine.
const maxWorkers = 4

// Each runs jobs 0 to n-1. Every worker calls start once, for a function that may own buffers.
// A panic in a job is raised again in the caller.
func Each(n int, start func() func(job int)) {
	var (
		workers  sync.WaitGroup
		next     atomic.Int64
		panicked atomic.Pointer[func()]
	)
	for range min(n, runtime.GOMAXPROCS(0), maxWorkers) {
		workers.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panicked.Store(new(func() { panic(cause) }))
				}
			}()
			run := start()
			for job := int(next.Add(1)) - 1; job < n; job = int(next.Add(1)) - 1 {
				run(job)
			}
		})
	}
	workers.Wait()
	if raise := panicked.Load(); raise != nil {
		(*raise)()
	}
}

// Batches is [Each] for jobs that are too small to hand out one at a time.
func Batches(n int, start func() func(job int)) {
	const size = 2048
	Each((n+size-1)/size, func() func(int) {
		run := start()
		return func(batch int) {
			for job := batch * size; job < min((batch+1)*size, n); job++ {
				run(job)
			}
		}
	})
}
