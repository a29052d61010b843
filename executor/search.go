package executor

// Search is what the attempts of a task have found out about where its program fails.
type Search struct {
	// Retries is how many attempts may follow this one.
	Retries int
}
