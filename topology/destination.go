package topology

// A Destination is one entry of a pipeline's `to`.
type Destination struct {
	// Index is the entry's place in config.Pipeline.To.
	Index int
	// KeepsKeys tells that each source record arrives once and under its own key,
	// so that a topic created for it may be compacted if the source is.
	KeepsKeys bool
}
