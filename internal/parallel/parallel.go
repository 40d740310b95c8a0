// Package parallel spreads independent jobs over the processor's cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers keeps the workers' buffers from taking too much memory on a machine with many cores.
const maxWorkers = 4

// Each runs jobs 0 to n-1. Each worker calls newWorker once, and runs its jobs with the function
// that it returns. So that function can reuse buffers without locking.
// A panic in a job is raised again in the caller.
func Each(n int, newWorker func() func(job int)) {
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
			run := newWorker()
			for {
				job := int(next.Add(1)) - 1
				if job >= n {
					return
				}
				run(job)
			}
		})
	}
	workers.Wait()
	if raise := panicked.Load(); raise != nil {
		(*raise)()
	}
}

// All runs a few different jobs at the same time.
func All(jobs ...func()) {
	Each(len(jobs), func() func(int) {
		return func(job int) { jobs[job]() }
	})
}

// Batches is [Each] for jobs that are too small to hand out one at a time.
func Batches(n int, newWorker func() func(job int)) {
	const size = 2048
	Each((n+size-1)/size, func() func(int) {
		run := newWorker()
		return func(batch int) {
			for job := batch * size; job < min((batch+1)*size, n); job++ {
				run(job)
			}
		}
	})
}
