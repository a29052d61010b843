package stat

import "bobbin/job/ids"

// News is what has happened in a job since the last look at it.
type News struct {
	Status Status // while the job runs its Counters are live
	// Ended has the attempts that no earlier News had. One comes again if it has changed, as a map whose
	// output was lost has.
	Ended  []Attempt
	Active []Active // all that are running, each with the end of its stderr
	// Lines are the stderr that no earlier News had, if that was asked for. Each attempt's are in order, and
	// come no later than its end.
	Lines []Line
}

// Line is a line of an attempt's stderr without its end, or else stands for bytes that were skipped.
type Line struct {
	Attempt ids.Attempt
	Text    string
	Skipped int64
}

// Chunk is a stretch of an attempt's stderr, whose secrets have been masked.
type Chunk struct {
	Attempt ids.Attempt `json:"attempt"`
	Offset  int64       `json:"offset"`
	Bytes   []byte      `json:"bytes"`
}
