// Package pipeline runs the steps of a job file so that a crash at any moment
// loses no output, a rerun resumes, and overlapping runs keep out of each other's way.
//
// The steps of a run, and of all runs of a backfill, make one graph (graph.go). A run is planned when it is
// opened (plan.go), by its outputs and their origins, and one loop starts each step when it can (schedule.go).
//
// No job writes to a final name. Each output DIR/NAME has a workspace beside
// it, whose underscore hides it from jobs that read DIR:
//
//	DIR/_bobbin_NAME/TOKEN/    the workspace, named after the run that holds it
//	    output.data/           what the job writes, until it is renamed to DIR/NAME
//	    step-S.data/           intermediate data, in the last output's workspace
//	    state/holder-TOKEN     who the run is, and when it was last alive
//	    state/output.json      a receipt: which job writes the data, from what, and whether it finished
//	    state/step-S.json
//	    state/previous/        the old DIR/NAME, between the two renames of a replacement
//	    state/exchange         a note, while partitions are exchanged; beside it are the old one and the table's _SUCCESS
//
// If the last output is on this machine and the nodes cannot see it, the intermediate data has a workspace
// of its own on the cluster.
//
// The folder's name is the lock. A run takes over from a dead one by renaming
// it, which only one can do. If the other was not dead after all, or its job is
// still on the cluster, every path that they could do harm with is gone.
//
// An object store cannot rename. There TOKEN is always "work", the lock is the
// highest DIR/_bobbin_NAME/holder-N, and a run looks at that before each change.
// A job writes to a final name that is free, and a replacement is copied.
package pipeline
