// Package topology compiles a pipeline into pure steps: a message in, effects out.
//
// A message either has all of its effects or is a [BadRecord] and has none. The
// same code serves `run`, `try` and `check`. Its only I/O is to the schema registry.
//
// A [Pipeline] is safe for concurrent use. Give each goroutine its own [Worker],
// and finish with a worker's [Effects] before calling it again.
package topology
