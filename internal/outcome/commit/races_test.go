package commit_test

import (
	"fmt"
	"testing"

	"bobbin/hdfsio"
	"bobbin/hdfsio/driver"
)

// Each race is tried with its actors stopped at every one of their calls to the store. At the end
// everyone must have been told the same, and that must be true of the output.
var races = map[string]func(w *world, first, second int){
	"1 a client gives up while the master publishes": func(w *world, first, second int) {
		job := w.started("a")
		master := w.until(first, job.finish(1))
		client := w.until(second, job.giveUp)
		master.resume()
		client.resume()
		job.check()
	},
	"2 the master publishes while a client gives up": func(w *world, first, _ int) {
		job := w.started("a")
		client := w.until(first, job.giveUp)
		w.whole(job.finish(1))
		client.resume()
		job.check()
	},
	"3 an old master wakes in the folder of a rerun": func(w *world, first, _ int) {
		job := w.started("a")
		master := w.until(first, job.finish(1))
		w.whole(job.giveUp)
		job.check()
		w.removeOutput()
		rerun := w.started("b")
		master.resume()
		w.expect(nil)
		w.whole(rerun.finish(1))
		rerun.checkSucceeded()
		job.told()
	},
	"4 a slow client wakes after a rerun": func(w *world, first, second int) {
		job := w.started("a")
		w.until(first, job.finish(1)) // and dies
		slow := w.until(second, job.giveUp)
		w.whole(job.giveUp)
		job.check()
		w.removeOutput()
		rerun := w.started("b")
		w.whole(rerun.finish(1))
		slow.resume()
		rerun.checkSucceeded()
		job.told()
	},
	"5 a master wakes after its job was given up": func(w *world, first, _ int) {
		job := w.newJob("a")
		master := w.until(first, func(files hdfsio.FS) {
			if job.start(files, 1) {
				job.finish(1)(files)
			}
		})
		w.whole(job.giveUp)
		master.resume()
		job.check()
	},
	"6 two masters publish": func(w *world, first, second int) {
		job := w.started("a")
		old := w.until(first, job.finish(1))
		young := w.until(second, func(files hdfsio.FS) {
			if job.start(files, 2) {
				job.finish(2)(files)
			}
		})
		old.resume()
		young.resume()
		job.checkSucceeded()
	},
}

func TestRaces(t *testing.T) {
	for name, race := range races {
		onEachStore(t, name+", on", func(t *testing.T, newStore func() driver.Driver) {
			for first, more := 0, true; more; first++ {
				for second, again := 0, true; again; second++ {
					w := newWorld(t, newStore(), fmt.Sprintf("stopped after %d and %d calls", first, second))
					race(w, first, second)
					more, again = w.actors[0].stopped, len(w.actors) > 1 && w.actors[1].stopped
					w.end()
				}
			}
		})
	}
}
