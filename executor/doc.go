// Package executor runs one attempt of a map or reduce task, and speaks Hadoop
// Streaming's protocol to the user's programs.
//
//	map      split | mapper | partition, sort, spill, merge | combiner | map output
//	reduce   fetch, merge | reducer | part file
//
// [Compile] checks a job and reads its settings once. The resulting [Plan]
// runs any number of attempts, also at the same time. An attempt writes only
// to the folders that it is given, and never commits. When it returns, no
// process that it started is left.
package executor

import "bobbin/internal/sys/proc"

// Init makes this process adopt its orphaned descendants, where the system
// allows it, so that an attempt can also end a daemon that has left its
// program's process group. Call it once, early in main.
func Init() { proc.AdoptOrphans() }
