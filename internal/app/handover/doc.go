// Package handover has Hadoop's own streaming jar run a job that needs Java, and keeps the same
// record of it as a master keeps of a native job.
//
// On a cluster the job's application is a launcher: one container, in which bobbin starts the jar
// with the node's Java. The jar submits the child, an ordinary MapReduce application.
//
//	client ──submits──▶ launcher ──starts──▶ jar ──submits──▶ child
//	   ▲                   │ ◀─────stderr─────┘                 │
//	   └───job's record────┘ ◀─────report, history file─────────┘
//
// YARN knows of no tie between the two, so this package makes one. The jar is started at most once
// for a job. The child is tagged with the job's ID, by which a later launcher takes it over and a
// client kills it. A launcher that is told to stop kills it. And it lives on a lease that the
// launcher renews, so that the ResourceManager ends it if nobody else is left to.
package handover
