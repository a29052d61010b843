// Package sched decides which task attempt runs where and when.
//
// A State is a pure state machine: it has no socket, file, timer or lock. The
// master's loop owns it, tells it what happened with Step, and carries out the
// Actions that come back, in order. The loop starts with a Tick, sends another
// about once a second, and stops at Finish.
//
// A worker runs one attempt at a time. Local mode is several workers on one
// node. Events about attempts and workers that the State no longer knows are
// ignored, so late and repeated reports do no harm.
package sched
